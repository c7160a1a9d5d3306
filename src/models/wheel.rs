//! Fetches ONNX Runtime and three small models, which their makers publish inside Python wheels. pip downloads each
//! wheel, through the user's own mirror and proxy, and the one file that is needed is extracted and checked by its
//! hash.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Cache;
use crate::error::{Context, Error, Result};
use crate::progress::{Progress, Stage};

pub struct WheelFile {
    package: &'static str,
    version: &'static str,
    member: &'static str,
    sha256: &'static str,
    /// The makers' licence and notices, which are kept beside the file.
    notices: &'static [&'static str],
}

/// Silero VAD (MIT).
pub const VOICE_DETECTOR: WheelFile = WheelFile {
    package: "silero-vad",
    version: "6.3",
    member: "silero_vad/data/silero_vad_16k_sequence.onnx",
    sha256: "b8918bcf4e9e13870dd43a6eda22ab4faaa0afcb22b9c7cd6bc85900d30cffca",
    notices: &["silero_vad-6.3.dist-info/licenses/LICENSE"],
};

/// Resemblyzer's voice encoder (Apache-2.0).
pub const VOICE_ENCODER: WheelFile = WheelFile {
    package: "resemblyzer",
    version: "0.1.4",
    member: "resemblyzer/pretrained.pt",
    sha256: "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e",
    notices: &["Resemblyzer-0.1.4.dist-info/LICENSE"],
};

/// MediaPipe's full-range BlazeFace (Apache-2.0).
pub const FACE_DETECTOR: WheelFile = WheelFile {
    package: "mediapipe",
    version: "0.10.18",
    member: "mediapipe/modules/face_detection/face_detection_full_range_sparse.tflite",
    sha256: "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    notices: &["mediapipe-0.10.18.dist-info/LICENSE"],
};

/// ONNX Runtime (MIT), or the library that `ORT_DYLIB_PATH` names.
pub fn runtime_library(cache: &Cache, progress: &Progress) -> Result<PathBuf> {
    own_runtime().map_or_else(|| runtime()?.fetch(cache, progress), Ok)
}

/// Puts every wheel's file in the cache, even those that a package installed, so that the cache can be copied to a
/// machine without the package.
pub fn cache_wheel_files(cache: &Cache, progress: &Progress) -> Result<()> {
    let runtime = own_runtime().is_none().then(runtime).transpose()?;
    runtime
        .iter()
        .chain([&VOICE_DETECTOR, &VOICE_ENCODER, &FACE_DETECTOR])
        .try_for_each(|file| file.cached(cache, progress).map(drop))
}

fn own_runtime() -> Option<PathBuf> {
    std::env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty()).map(PathBuf::from)
}

fn runtime() -> Result<WheelFile> {
    let (member, sha256) = match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64") => (
            "onnxruntime/capi/libonnxruntime.so.1.32.0",
            "6c1585d1bbf45b0712ea4a21b705c5fcb4ba04ff2e30f1fbf81a49faf658638f",
        ),
        ("linux", "aarch64") => (
            "onnxruntime/capi/libonnxruntime.so.1.32.0",
            "49852228a93995158b2a813d4df487d47a1b76b0eaa894507ef49e91b6d7954a",
        ),
        ("macos", "aarch64") => (
            "onnxruntime/capi/libonnxruntime.1.32.0.dylib",
            "fa585fabbea65b823b9a8f7e27d46aee3989d1be7e36b528203d3a1fd613aae7",
        ),
        (system, processor) => {
            return Err(Error::unsupported(format_args!(
                "ONNX Runtime has no build for {system} on {processor}: set ORT_DYLIB_PATH to your own, 1.24 or later"
            )));
        }
    };
    let notices = &["onnxruntime/LICENSE", "onnxruntime/ThirdPartyNotices.txt"];
    Ok(WheelFile { package: "onnxruntime", version: "1.32.0", member, sha256, notices })
}

impl WheelFile {
    /// The file's path: where Cartouche's system package installed it, or else in the cache, downloaded on first use.
    pub fn fetch(&self, cache: &Cache, progress: &Progress) -> Result<PathBuf> {
        let folder = self.packaged().map_or_else(|| self.cached(cache, progress), Ok)?;
        Ok(folder.join(file_name(self.member)))
    }

    fn folder_name(&self) -> String {
        format!("{}-{:.12}", self.package, self.sha256)
    }

    /// The folder that Cartouche's system package installed, if any. It is in `lib/cartouche`, beside the `bin` that
    /// holds this program.
    fn packaged(&self) -> Option<PathBuf> {
        let prefix = std::env::current_exe().ok()?.parent()?.parent()?.to_owned();
        Some(prefix.join("lib/cartouche").join(self.folder_name())).filter(|folder| folder.is_dir())
    }

    fn cached(&self, cache: &Cache, progress: &Progress) -> Result<PathBuf> {
        cache.entry(&format!("wheels/{}", self.folder_name()), progress, |folder| {
            fs::create_dir_all(folder)?;
            if let Some(packaged) = self.packaged() {
                for name in self.members().map(file_name) {
                    fs::copy(packaged.join(name), folder.join(name)).context(packaged.join(name).display())?;
                }
                return Ok(());
            }
            progress.report(Stage::Downloading, 0.0);
            self.download(folder).context(format_args!("fetching {} {}", self.package, self.version))?;
            progress.report(Stage::Downloading, 1.0);
            Ok(())
        })
    }

    fn members(&self) -> impl Iterator<Item = &'static str> {
        self.notices.iter().copied().chain([self.member])
    }

    fn download(&self, into: &Path) -> Result<()> {
        let folder = tempfile::tempdir()?;
        // pip runs in an empty folder, so that no pip.py among the user's files is run.
        let output = Command::new("python3")
            .args(["-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "--python-version", "3.12"])
            // pip's notice of a newer version would follow its error, and only the last line is shown to the user.
            .arg("--disable-pip-version-check")
            .arg(format!("{}=={}", self.package, self.version))
            .current_dir(folder.path())
            .stdin(Stdio::null())
            .output();
        let no_pip = || Error::unavailable("this needs pip: install python3-pip (apt) or python (Homebrew)");
        let output =
            output.map_err(|error| if error.kind() == ErrorKind::NotFound { no_pip() } else { error.into() })?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        if complaint.contains("No module named pip") {
            return Err(no_pip());
        }
        let failed =
            || Error::unavailable(format_args!("pip: {}", complaint.lines().last().unwrap_or("no wheel came")));
        let wheel = fs::read_dir(folder.path())?.next().ok_or_else(failed)??.path();
        let mut archive = zip::ZipArchive::new(File::open(wheel)?).map_err(Error::unavailable)?;
        for member in self.members() {
            let mut file = File::create(into.join(file_name(member)))?;
            std::io::copy(&mut archive.by_name(member).map_err(Error::unavailable).context(member)?, &mut file)?;
        }
        super::verify(File::open(into.join(file_name(self.member)))?, self.sha256)
    }
}

fn file_name(member: &str) -> &str {
    member.rsplit('/').next().unwrap_or(member)
}
