//! Quoting, refusals and the marks of the phases.
