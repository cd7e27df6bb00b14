//! Work on services: finding one that can replace another, and turning a recorded case into a test.

pub mod replicate;
pub mod substitute;
