//! Chooses the cryptography provider that rustls uses in every HTTPS client.

/// Installs the provider. It must be called before a client is built, and calling it again does nothing.
#[expect(
    deprecated,
    reason = "ring has no post-quantum exchange, but the other provider is a large C library to build"
)]
pub fn install() {
    // This fails only if a provider is already installed, which is as good.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
