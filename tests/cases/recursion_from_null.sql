-- The seed alone gives a recursive table its types, and a bare NULL can hold nothing else.
WITH RECURSIVE c AS (SELECT 1 n, NULL m UNION ALL SELECT n + 1, n FROM c WHERE n < 3) SELECT * FROM
  c;
--> error 1406
WITH RECURSIVE c AS (SELECT 1 n, NULL m UNION ALL SELECT n + 1, m FROM c WHERE n < 2) SELECT * FROM
  c;
--> 1 | NULL
--> 2 | NULL
WITH RECURSIVE c AS (SELECT 1 n, CAST(NULL AS SIGNED) m UNION ALL SELECT n + 1, n FROM c WHERE n <
  3) SELECT * FROM c;
--> 1 | NULL
--> 2 | 1
--> 3 | 2
