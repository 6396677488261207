//! The C API of Swathe. `include/swathe.h` is made from this crate, and its first comment is the contract that every
//! function here relies on: a pointer is null, or else valid for its type and count throughout the call.

#![allow(unsafe_code, reason = "this is a foreign boundary")]

mod commands;
mod components;
mod entities;
mod pointers;
mod queries;
mod schedule;
mod state;
mod status;
mod world;
