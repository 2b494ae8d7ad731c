<?php
// fill.php POSTS.json CATEGORIES TAGS. Each category has an author of its own.
require 'wordpress/wp-load.php';

wp_defer_term_counting(true);
foreach (range(0, $argv[2] - 1) as $n) {
    $category_ids[] = wp_insert_term("c$n", 'category')['term_id'];
    $author_ids[] = wp_insert_user(['user_login' => "writer$n", 'user_pass' => wp_generate_password(), 'role' => 'author']);
}
foreach (range(0, $argv[3] - 1) as $n) {
    $tag_ids[] = wp_insert_term("t$n", 'post_tag')['term_id'];
}
foreach (array_chunk(json_decode(file_get_contents($argv[1])), 50) as $batch) {
    $wpdb->query('BEGIN');
    foreach ($batch as $entry) {
        $post_id = wp_insert_post([
            'post_status' => 'publish',
            'post_name' => $entry->name,
            'post_title' => "Title of $entry->name",
            'post_content' => $entry->text,
            'post_date' => $entry->date,
            'post_author' => $author_ids[$entry->category],
            'post_category' => [$category_ids[$entry->category]],
            'tags_input' => array_map(fn($n) => $tag_ids[$n], $entry->tags),
            'meta_input' => ['length' => strlen($entry->text)],
        ]);
        foreach ($entry->comments as $n => $text) {
            wp_insert_comment([
                'comment_post_ID' => $post_id,
                'comment_author' => "visitor$n",
                'comment_content' => $text,
                'comment_date' => gmdate('Y-m-d H:i:s', strtotime("$entry->date +$n minutes")),
            ]);
        }
    }
    $wpdb->query('COMMIT');
    wp_cache_flush();
}
wp_defer_term_counting(false);
flush_rewrite_rules(false);
