
CREATE TABLE cod3.slide (
	monitor uuid PRIMARY KEY
);
