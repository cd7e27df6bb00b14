//! The values of a store, as if their checksums were right.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bpmnq::decode_stored(bytes));
