//! How large something is as JSON, in the two measures by which clients refuse a message.

use std::iter::Sum;
use std::ops::Add;

use deckwire_protocol::json::count_values;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub bytes: usize,
    pub values: usize,
}

impl Size {
    pub fn of(value: &impl Serialize) -> Self {
        let json = serde_json::to_vec(value).expect("records have only string keys");
        Self { bytes: json.len(), values: count_values(&json) }
    }

    pub(crate) fn times(self, count: usize) -> Self {
        Self { bytes: self.bytes * count, values: self.values * count }
    }

    /// By how much it is larger than `other`.
    pub(super) fn beyond(self, other: Self) -> Self {
        let bytes = self.bytes.saturating_sub(other.bytes);
        Self { bytes, values: self.values.saturating_sub(other.values) }
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { bytes: self.bytes + other.bytes, values: self.values + other.values }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Add::add)
    }
}
