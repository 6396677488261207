//! The C API of Swathe. `include/swathe.h` is made from this crate, and its first comment is the contract that every
//! function here relies on: a pointer is null, or else valid for its type and count throughout the call.

#![allow(unsafe_code, reason = "this is a foreign boundary")]

mod commands;
#[path = "../../python/src/common.rs"]
mod common;
mod components;
mod entities;
mod numbers;
mod pointers;
mod queries;
mod schedule;
mod state;
mod status;
mod version;
mod world;

/// An id, as messages show it.
type Id = entities::SwatheEntity;
