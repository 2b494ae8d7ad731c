-- A statement that holds nothing but comments does nothing, and is no error.
/* the end of a dump */;
/*!99999 SET a_variable_of_the_future = 1 */;
/*+ a hint */;
SELECT @@warning_count AS warnings;
--> 0
