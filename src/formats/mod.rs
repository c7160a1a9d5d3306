//! One reader and one writer per subtitle format.
