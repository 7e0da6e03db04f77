//! Pasted logs and tables into facts and layouts.
