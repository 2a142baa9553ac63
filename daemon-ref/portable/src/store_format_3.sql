-- The session that a decision is for, so that its text can go when that session does.
ALTER TABLE ledger ADD COLUMN session_id TEXT;
ALTER TABLE effects ADD COLUMN session_id TEXT;
UPDATE ledger SET session_id = substr(card_id, 9) WHERE card_id GLOB 'session:*';
UPDATE effects SET session_id = substr(card_id, 9) WHERE card_id GLOB 'session:*';
