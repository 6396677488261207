//! Says how a schedule will run, and why.

use std::fmt;

use super::planner::MAX_GROUP;
use super::text_table::write_table;
use crate::Name;

/// Why a system is not fused with the one before it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Apart {
    /// It is a plain function.
    NotKernel,
    /// The schedule has fusion switched off.
    FusionOff,
    /// It is the first of its stage.
    StartsStage,
    /// The system before it is a plain function.
    FollowsFunction,
    /// Of it and the kernel before it, one runs on the GPU.
    OtherDevice,
    /// It is ordered after a system with commands, which have to be applied first.
    AwaitsCommands,
    /// The group before it has 32 kernels.
    GroupFull,
    /// Its condition or an index uses `subject`, and so does `other`.
    Condition { other: Name, subject: Name },
    /// It uses `subject`, which `other` writes once all rows are done.
    AwaitsOutput { other: Name, subject: Name },
    /// Of it and `other`, one writes `subject` and one looks it up in other entities.
    LookUp { other: Name, subject: Name },
}

impl fmt::Display for Apart {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotKernel => write!(f, "it is not a kernel"),
            Self::FusionOff => write!(f, "fusion is off"),
            Self::StartsStage => write!(f, "it starts a stage"),
            Self::FollowsFunction => write!(f, "it follows a plain system"),
            Self::OtherDevice => write!(f, "one of the two runs on the GPU"),
            Self::AwaitsCommands => write!(f, "it waits for commands to be applied"),
            Self::GroupFull => write!(f, "a group holds {MAX_GROUP} kernels"),
            Self::Condition { other, subject } => {
                write!(f, "its condition or index needs `{subject}` after `{other}`")
            }
            Self::AwaitsOutput { other, subject } => {
                write!(f, "it uses `{subject}`, which `{other}` writes after its last row")
            }
            Self::LookUp { other, subject } => {
                write!(f, "of it and `{other}`, one writes `{subject}` and one looks it up by id")
            }
        }
    }
}

/// Where a system is in a schedule.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// Its name.
    pub system: Name,
    /// The name of its stage.
    pub stage: Name,
    /// Waves run in turn, from 1. The systems of one may run at the same time.
    pub wave: usize,
    /// Its fused group, counted from 1, if it is in one.
    pub group: Option<usize>,
    /// `None` if it is fused with the system before it.
    pub apart: Option<Apart>,
}

/// How a schedule runs. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// In the order that defines the result.
    pub systems: Vec<Placement>,
}

impl fmt::Display for Explanation {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.systems.iter().map(|Placement { system, stage, wave, group, apart }| {
            let group = group.map(|group| group.to_string()).unwrap_or_default();
            let apart = apart.as_ref().map(Apart::to_string).unwrap_or_default();
            vec![system.to_string(), stage.to_string(), wave.to_string(), group, apart]
        });
        write_table(
            f,
            &["<system", "<stage", ">wave", ">group", "<not fused with the last, since"],
            rows,
        )
    }
}
