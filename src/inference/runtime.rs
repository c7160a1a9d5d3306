//! Loads the ONNX Runtime library once for the process, with its telemetry off, and gives all sessions the same
//! options.

use std::sync::{Mutex, PoisonError};

use cartouche_kernels::Kernels;
use ort::AsPointer;
use ort::environment::Environment;
use ort::memory::{AllocationDevice, AllocatorType, MemoryInfo, MemoryType};
use ort::session::Session;
use ort::session::builder::SessionBuilder;

use crate::error::{Error, Result};
use crate::models::{self, Cache};
use crate::progress::Progress;

/// ONNX Runtime sends telemetry unless this variable is 1 when it is loaded.
const NO_TELEMETRY: &str = "ORT_DISABLE_TELEMETRY";

/// The system's loader calls this before `main`, in the binary and in test programs alike.
#[used]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_os = "macos"), unsafe(link_section = ".init_array"))]
static FORBID_TELEMETRY: extern "C" fn() = {
    extern "C" fn forbid() {
        // SAFETY: before `main`, no other thread exists that could read the environment.
        unsafe { std::env::set_var(NO_TELEMETRY, "1") };
    }
    forbid
};

/// A process can make only one environment, even after dropping the first.
static LOADED: Mutex<Option<Runtime>> = Mutex::new(None);

#[derive(Clone)]
pub struct Runtime(Environment);

impl Runtime {
    /// Loads the library, fetching it on first use.
    pub fn load(cache: &Cache, progress: &Progress) -> Result<Self> {
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(runtime) = &*loaded {
            return Ok(runtime.clone());
        }
        let library = models::runtime_library(cache, progress)?;
        if std::env::var_os(NO_TELEMETRY).is_none_or(|value| value != "1") {
            return Err(Error::internal(format_args!("{NO_TELEMETRY} must be 1 before ONNX Runtime is loaded")));
        }
        let builder = ort::init_from(library)
            .map_err(|error| Error::unavailable(format_args!("loading ONNX Runtime: {error}")))?;
        let environment = builder.with_name("cartouche").with_telemetry(false).build()?;
        // All sessions share one memory arena. With one each, every session would hold on to its peak memory.
        let arena = MemoryInfo::new(AllocationDevice::CPU, 0, AllocatorType::Arena, MemoryType::Default)?;
        // SAFETY: both pointers are live, and a null configuration asks for the default one.
        unsafe {
            let status =
                (ort::api().CreateAndRegisterAllocator)(environment.ptr().cast_mut(), arena.ptr(), std::ptr::null());
            ort::Error::result_from_status(status)?;
        }
        Ok(loaded.insert(Self(environment)).clone())
    }

    /// A session that runs on its caller's thread alone.
    pub fn session(&self, model: &[u8]) -> Result<Session> {
        Ok(self.builder()?.commit_from_memory(model)?)
    }

    pub(super) fn builder(&self) -> Result<SessionBuilder> {
        let builder = Session::builder(&self.0)?
            .with_intra_threads(1)?
            .with_env_allocators()?
            .with_memory_pattern(false)?
            .with_flush_to_zero()?
            // These fused operators are slower than their parts.
            .with_disabled_optimizers("SkipLayerNormFusion;BiasGeluFusion")?;
        // Without VNNI, the runtime's quick int8 product saturates and gives wrong sums.
        Ok(if Kernels::avx512().is_some() { builder } else { builder.with_precise_qmm()? })
    }
}
