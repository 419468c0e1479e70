-- Why the target cannot be rebuilt on base, until it next is.
ALTER TABLE projects ADD cannot_follow text;
