//! The tests that drive clinch from outside, in one binary so that it links once.

mod conformance;
mod generate;
mod hotspot;
mod java;
mod properties;
mod scale;
mod support;
mod verifier;
