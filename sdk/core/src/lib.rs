//! Client rules.
