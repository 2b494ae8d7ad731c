<?php
const DB_NAME = 'blog', DB_USER = 'root', DB_PASSWORD = '', DB_CHARSET = 'utf8mb4', DB_COLLATE = '';
const WP_DEFAULT_THEME = 'twentytwentyone', DISABLE_WP_CRON = true;
define('DB_HOST', getenv('BLOG_DATABASE'));
define('WP_HOME', getenv('BLOG_URL'));
define('WP_SITEURL', WP_HOME);
$table_prefix = 'wp_';
$_SERVER['HTTP_HOST'] ??= parse_url(WP_HOME, PHP_URL_HOST);

// The blog calls no other site, and takes comments from one address as fast as they come.
require_once ABSPATH . 'wp-includes/plugin.php';
add_filter('pre_http_request', fn() => new WP_Error('blocked', 'The benchmark has no network.'));
add_filter('comment_flood_filter', fn() => false, PHP_INT_MAX);

require_once ABSPATH . 'wp-settings.php';
