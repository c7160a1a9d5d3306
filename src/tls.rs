//! The cryptography behind every HTTPS client.

/// Must be called before a client is built. Calling it again does nothing.
#[expect(
    deprecated,
    reason = "ring has no post-quantum exchange, but the other provider is a large C library to build"
)]
pub fn install() {
    // This fails only if a provider is already installed, which is as good.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
