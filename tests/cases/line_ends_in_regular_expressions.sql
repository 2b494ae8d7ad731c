-- As in ICU, CR and CRLF end lines too, unless the flag u is given.
SELECT 'a\r\n' REGEXP 'a$', 'a\r\n' REGEXP 'a\\Z', 'a\rb' REGEXP 'a.b', 'a\rb' REGEXP '(?s)a.b', '\n' REGEXP '\\v';
--> 1 | 1 | 0 | 1 | 1
SELECT REGEXP_LIKE('a\rb', '^b', 'm'), REGEXP_LIKE('a\rb', '^b', 'mu'), REGEXP_LIKE('a\rb', 'a.b', 'u');
--> 1 | 0 | 1
SELECT HEX(REGEXP_SUBSTR('to: x\r\ny', 'to:.*')), HEX(REGEXP_REPLACE('a\r\nb', '$', '!', 1, 0, 'm'));
--> 746F3A2078 | 61210D0A6221
SELECT 'can\'t' REGEXP '\\bt', 'a.b' REGEXP 'a\\b', '$' REGEXP '[[:punct:]]', '!' REGEXP '[a[:punct:]]';
--> 1 | 1 | 0 | 1
