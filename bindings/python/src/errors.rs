//! Swathe's errors as Python's.

use pyo3::PyErr;
use pyo3::exceptions::{PyKeyError, PyOSError, PyRuntimeError, PyValueError};
use swathe::{Entity, Error};

use crate::common::message;

pub type Result<T = ()> = std::result::Result<T, Failure>;

pub struct Failure(pub PyErr);

pub fn bad(message: impl Into<String>) -> Failure {
    Failure(PyValueError::new_err(message.into()))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let text = message(&error);
        Self(match error {
            Error::NoSuchEntity { entity: Entity::NULL, .. } => PyKeyError::new_err(
                "swathe.NULL and small numbers are not alive; an id is not a row",
            ),
            Error::MissingResource { resource, .. } => {
                PyKeyError::new_err(match &*resource.to_string() {
                    "Map" => format!("{text}; add it with swathe.ready.set_map"),
                    name => format!("{text}; add it with spawn_scene('[resources.{name}]')"),
                })
            }
            Error::NoSuchEntity { .. } | Error::MissingComponent { .. } | Error::Unknown { .. } => {
                PyKeyError::new_err(text)
            }
            Error::File { path: Some(_), .. } => PyOSError::new_err(text),
            Error::System { .. } => PyRuntimeError::new_err(text),
            _ => PyValueError::new_err(text),
        })
    }
}

impl From<swathe_sim::Error> for Failure {
    fn from(error: swathe_sim::Error) -> Self {
        bad(message(&error))
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}
