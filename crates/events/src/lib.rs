//! What coordinators and members report, and why.
