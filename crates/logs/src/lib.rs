//! Pasted logs and tables into facts and layouts.

pub mod tables;
