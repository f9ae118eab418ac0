//! Bytes to text, validated with SIMD.

/// Like [`String::from_utf8`], but several times faster on text that is not all ASCII.
#[allow(unsafe_code)]
pub(crate) fn into_string(bytes: Vec<u8>) -> Result<String, Vec<u8>> {
    if simdutf8::basic::from_utf8(&bytes).is_err() {
        return Err(bytes);
    }
    // SAFETY: the bytes were found to be UTF-8 just above.
    Ok(unsafe { String::from_utf8_unchecked(bytes) })
}
