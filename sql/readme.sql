-- The example in README.md
CREATE TABLE readings (id int, sensor text, room text);
INSERT INTO readings VALUES (1, 's1', 'hall'), (2, 's1', 'hall'), (3, 's2', 'hall'), (4, 's3', 'attic');
SELECT cod3_attach('readings');
SELECT * FROM cod3_fds('readings');

INSERT INTO readings VALUES (5, 's1', 'attic');
SELECT * FROM cod3_fds('readings');

DROP TABLE readings;
