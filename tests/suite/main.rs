//! The tests that drive clinch from outside, in one binary so that it links once.

mod assemble;
mod bytecode;
mod commands;
mod conformance;
mod docs;
mod dumps;
mod fuzz;
mod generate;
mod hotspot;
mod interpreting;
mod java;
mod layers;
mod library;
mod linking;
mod loaders;
mod mistakes;
mod mutation;
mod pages;
mod properties;
mod reductions;
mod scale;
mod scanning;
mod sources;
mod support;
mod unloading;
mod verifier;
