//! What the two sources of real agents, [hooks](crate::hooks) and [ACP](crate::acp), share.

pub(crate) mod approval;
pub(crate) mod mask;
pub(crate) mod narrator;
pub(crate) mod process;
pub(crate) mod review;
