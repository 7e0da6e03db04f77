//! Randomness drawn by name, so that one change to a scenario does not reshuffle the rest.

use std::hash::Hasher;

/// What the numbers are for: one consumer's life, or one topic.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Source(u64);

impl Source {
    pub(crate) fn new(seed: u64, name: &str, incarnation: u32) -> Self {
        Self(Self(seed).draw(name, incarnation))
    }

    pub(crate) fn draw(self, purpose: &str, nth: u32) -> u64 {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(&self.0.to_le_bytes());
        hasher.write(&nth.to_le_bytes());
        hasher.write(purpose.as_bytes());
        // FNV alone leaves similar inputs with similar high bits; this is SplitMix64's finaliser.
        let mut bits = hasher.finish();
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }

    pub(crate) fn draw_wide(self, purpose: &str, nth: u32) -> u128 {
        let high = self.draw(purpose, nth);
        u128::from(high) << 64 | u128::from(Self(high).draw(purpose, nth))
    }
}
