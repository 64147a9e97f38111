
CREATE TABLE cod3.repair (
	monitor uuid PRIMARY KEY
);
