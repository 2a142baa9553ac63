-- What the decision says, such as `allow`. Entries of format 1 have none.
ALTER TABLE ledger ADD COLUMN detail TEXT;
