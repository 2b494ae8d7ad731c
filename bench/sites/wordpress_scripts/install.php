<?php
const WP_INSTALLING = true;
require 'wordpress/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

wp_install('Blog', 'owner', 'owner@example.com', false);
$wp_rewrite->set_permalink_structure('/%year%/%monthnum%/%postname%/');
// Comments appear at once, and nobody is told of them or of new posts.
foreach (['comment_previously_approved', 'comments_notify', 'default_pingback_flag', 'show_avatars'] as $option) {
    update_option($option, 0);
}
update_option('default_ping_status', 'closed');
// The sample post is dated today, so it would head every list.
wp_delete_post(1, true);
