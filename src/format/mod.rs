pub(crate) mod origin;
pub(crate) mod utf8;
