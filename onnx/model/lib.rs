//! The built-in caption model. It is a crate of its own so that its 76 MB are not compiled again with each change.

/// The contents of `model.json`, `tokenizer.json` and `model.onnx`.
pub static FILES: [&[u8]; 3] =
    [include_bytes!("model.json"), include_bytes!("tokenizer.json"), include_bytes!("model.onnx")];
