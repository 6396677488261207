//! Swathe's errors as Python's.

use pyo3::PyErr;
use pyo3::exceptions::{PyKeyError, PyOSError, PyRuntimeError, PyValueError};
use swathe::Error;

pub type Result<T = ()> = std::result::Result<T, Failure>;

pub struct Failure(pub PyErr);

pub fn bad(message: impl Into<String>) -> Failure {
    Failure(PyValueError::new_err(message.into()))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::NoSuchEntity { entity, .. } if entity == Default::default() => {
                PyKeyError::new_err(
                    "swathe.NULL and small numbers are not alive; an id is not a row",
                )
            }
            Error::NoSuchEntity { entity, .. } => PyKeyError::new_err(format!(
                "the entity with the id {} is not alive",
                entity.to_bits() as i64
            )),
            Error::MissingComponent { entity, component } => PyKeyError::new_err(format!(
                "the entity with the id {} has no {component}",
                entity.to_bits()
            )),
            Error::MissingResource { resource, .. } => PyKeyError::new_err(format!(
                "the world has no resource {resource}; add it with spawn_scene('[resources.{resource}]')"
            )),
            Error::Unknown { .. } => PyKeyError::new_err(error.to_string()),
            Error::File { path: Some(_), .. } => PyOSError::new_err(error.to_string()),
            Error::System { .. } => PyRuntimeError::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        })
    }
}

impl From<swathe_sim::Error> for Failure {
    fn from(error: swathe_sim::Error) -> Self {
        bad(error.to_string())
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}
