//! EBU STL (Tech 3264).

pub mod charset;
