//! Identifies and downloads a speech recognition model's checkpoint, given a built-in name, a Hugging Face hub id or a
//! folder. Each is tied to a revision, so that a job's result does not change unless the model does.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use sha2::{Digest, Sha256};

use super::Cache;
use super::hub::Hub;
use crate::error::{Context, Error, Result};
use crate::progress::Progress;

pub const SETTINGS_FILES: [&str; 3] = ["config.json", "generation_config.json", "tokenizer.json"];
const WEIGHTS_FILE: &str = "model.safetensors";
const SHARD_INDEX_FILE: &str = "model.safetensors.index.json";

/// NVIDIA's Parakeet (CC BY 4.0) or one of OpenAI's Whispers (Apache-2.0 or MIT), at a fixed commit.
pub struct BuiltInModel {
    pub name: &'static str,
    repository: &'static str,
    commit: &'static str,
    /// The size of the download.
    megabytes: u64,
    /// The hashes of the three settings files, then of the weights.
    sha256: [&'static str; 4],
}

/// The SHA-256 of the `tokenizer.json` that Whisper small, base and tiny share.
const OLDER_TOKENIZER: &str = "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566";

pub const BUILT_IN_MODELS: [BuiltInModel; 5] = [
    BuiltInModel {
        name: "parakeet",
        repository: "nvidia/parakeet-tdt-0.6b-v3",
        megabytes: 2510,
        commit: "541d1f99c6b0c3cd0b11a95167540bb8edefd82b",
        sha256: [
            "e747b85e1bdfd300c8b8ac63bac8dd5221f8fe9bc275b48d06c735fcd6971b6e",
            "b141de6ec6d7f982ece13f98f604e3fe1807ea9c0e839185d0ab7064604209d0",
            "bd321b096832a3f270bd3b2a88823957920f1a5c5ada71114a26ea729d0cbe91",
            "3a2026366188c8c68598edbbff92f8d11590a08e0ae2e6775544e7b07d6a5e11",
        ],
    },
    BuiltInModel {
        name: "large-v3-turbo",
        repository: "openai/whisper-large-v3-turbo",
        megabytes: 1620,
        commit: "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
        sha256: [
            "c5b526b3e3cd64cd8940dabb45e8ba726629e22d8ed389c29b552f9140daf04a",
            "cce11bfe3aaa6ae9e072ea2637caaec8795e68d9b67e655a5af16ee509681a4c",
            "297b13372ac43916285644fb9687add3cc62ee2a1adb60da3dc25cc94c1871fd",
            "542566a422ae4f3fd23f1ba11add198fca01bbf82e66e6a2857b3f608b1eb9d1",
        ],
    },
    BuiltInModel {
        name: "small",
        repository: "openai/whisper-small",
        megabytes: 970,
        commit: "973afd24965f72e36ca33b3055d56a652f456b4d",
        sha256: [
            "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4",
            "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
            OLDER_TOKENIZER,
            "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
        ],
    },
    BuiltInModel {
        name: "base",
        repository: "openai/whisper-base",
        megabytes: 290,
        commit: "e37978b90ca9030d5170a5c07aadb050351a65bb",
        sha256: [
            "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
            "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
            OLDER_TOKENIZER,
            "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        ],
    },
    BuiltInModel {
        name: "tiny",
        repository: "openai/whisper-tiny",
        megabytes: 150,
        commit: "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        sha256: [
            "ffdccec4f3211f4c63310f2b7098f309fe70f3952cedc5e4d11e43f5b2379b98",
            "a5d5325911f16e74001a72fa13d6e208eee51548f994646de1f4b4cc8b35b512",
            OLDER_TOKENIZER,
            "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
        ],
    },
];

/// A checkpoint that has been named and identified, but perhaps not downloaded.
pub struct ModelSource {
    name: String,
    /// The commit, or a hash for a folder. It changes when the weights do.
    revision: String,
    place: Location,
}

enum Location {
    Hub { repository: String, built_in: Option<&'static BuiltInModel> },
    Folder(PathBuf),
}

impl ModelSource {
    pub fn resolve(name: &str, cache: &Cache, progress: &Progress) -> Result<Self> {
        if let Some(built_in) = BUILT_IN_MODELS.iter().find(|model| [model.name, model.repository].contains(&name)) {
            return Ok(Self::built_in(built_in));
        }
        if Path::new(name).is_dir() {
            return Self::folder(Path::new(name)).context(format_args!("asr_model `{name}`"));
        }
        let unknown = || {
            let names = BUILT_IN_MODELS.map(|model| model.name).join(", ");
            Error::invalid(format_args!(
                "asr_model: `{name}` is none of cascade, ensemble, {names}, nor a folder, nor a model on the hub"
            ))
        };
        let is_id_part = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if !name.split_once('/').is_some_and(|(owner, model)| is_id_part(owner) && is_id_part(model)) {
            return Err(unknown());
        }
        // The commit found on first use is kept, so that a job's result does not change under the operator.
        let pin = cache.entry(&format!("checkpoints/{name}/commit"), progress, |path| {
            let listing = Hub::from_environment().look_up(name, "main", SETTINGS_FILES[0])?.ok_or_else(unknown)?;
            Ok(fs::write(path, listing.commit)?)
        })?;
        Ok(Self {
            name: name.into(),
            revision: fs::read_to_string(pin)?,
            place: Location::Hub { repository: name.into(), built_in: None },
        })
    }

    pub fn built_in(model: &'static BuiltInModel) -> Self {
        let place = Location::Hub { repository: model.repository.into(), built_in: Some(model) };
        Self { name: model.name.into(), revision: model.commit.into(), place }
    }

    /// A folder's revision comes from its files' sizes and dates: hashing gigabytes at each start would be slow.
    fn folder(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize()?;
        let mut hasher = Sha256::new();
        for file in SETTINGS_FILES.map(String::from).into_iter().chain(weight_files(&folder)?) {
            let metadata =
                fs::metadata(folder.join(&file)).map_err(|error| Error::invalid(format_args!("{file}: {error}")))?;
            let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
            hasher.update(format!("{file} {} {modified:?}", metadata.len()));
        }
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, revision: hex::encode(hasher.finalize()), place: Location::Folder(folder) })
    }

    /// Such as `small@973afd24965f`.
    pub fn version(&self) -> String {
        format!("{}@{:.12}", self.name, self.revision)
    }

    /// The size of the download, if this is a built-in model.
    pub fn megabytes(&self) -> Option<u64> {
        if let Location::Hub { built_in, .. } = self.place { built_in.map(|model| model.megabytes) } else { None }
    }

    /// Calls `convert` with the checkpoint's folder and the files of its weights. A checkpoint from the hub is
    /// downloaded first, and removed once `convert` has succeeded.
    pub fn with_checkpoint(
        &self,
        cache: &Cache,
        progress: &Progress,
        convert: impl FnOnce(&Path, &[PathBuf]) -> Result<()>,
    ) -> Result<()> {
        let convert = |folder: &Path| {
            let weights: Vec<PathBuf> = weight_files(folder)?.iter().map(|file| folder.join(file)).collect();
            convert(folder, &weights).context(format_args!("converting {}", self.version()))
        };
        let (repository, built_in) = match &self.place {
            Location::Folder(folder) => return convert(folder),
            Location::Hub { repository, built_in } => (repository, built_in),
        };
        let folder = format!("checkpoints/{repository}/{}", self.revision);
        // The lock is needed because another process may be converting the same checkpoint for other kernels.
        let _lock = cache.lock(&folder, progress)?;
        self.download(repository, built_in.map(|model| model.sha256), &folder, cache, progress)
            .context(format_args!("fetching {repository}"))?;
        convert(&cache.path(&folder))?;
        Ok(fs::remove_dir_all(cache.path(&folder))?)
    }

    fn download(
        &self,
        repository: &str,
        sha256: Option<[&str; 4]>,
        folder: &str,
        cache: &Cache,
        progress: &Progress,
    ) -> Result<()> {
        let hub = Hub::from_environment();
        let fetch = |file: &str, pinned: Option<&str>| {
            let download = |path: &Path| {
                let sha256 = match pinned {
                    Some(sha256) => Some(sha256.to_owned()),
                    None => {
                        let listing = hub.look_up(repository, &self.revision, file)?;
                        let listing = listing.ok_or(Error::unsupported("no such file"))?;
                        if let Some(megabytes @ 10..) = listing.bytes.map(|bytes| bytes / 1_000_000) {
                            announce_download(&format!("{repository}/{file}"), megabytes);
                        }
                        listing.sha256
                    }
                };
                hub.download([repository, &self.revision, file], sha256.as_deref(), path, progress)
            };
            cache.entry(&format!("{folder}/{file}"), progress, download).context(file)
        };
        for (index, file) in SETTINGS_FILES.iter().enumerate() {
            fetch(file, sha256.map(|sha256| sha256[index]))?;
        }
        let is_listed = |file| hub.look_up(repository, &self.revision, file).map(|listing| listing.is_some());
        if sha256.is_none() && !cache.path(folder).join(WEIGHTS_FILE).exists() && is_listed(SHARD_INDEX_FILE)? {
            fetch(SHARD_INDEX_FILE, None)?;
        }
        for file in weight_files(&cache.path(folder))? {
            fetch(&file, sha256.map(|sha256| sha256[SETTINGS_FILES.len()]))?;
        }
        Ok(())
    }
}

/// Tells the user of a large download before it starts.
pub fn announce_download(what: &str, megabytes: u64) {
    tracing::warn!("downloading {what}: {:.2} GB. This happens once", megabytes as f64 / 1000.0);
}

/// pyannote's speaker segmentation model (MIT, 6 MB), as the hub's ONNX community exported it.
pub fn speaker_segmenter(cache: &Cache, progress: &Progress) -> Result<PathBuf> {
    const SOURCE: [&str; 3] =
        ["onnx-community/pyannote-segmentation-3.0", "733a93b6473d019a773298e08cefa686894b1854", "onnx/model.onnx"];
    const SHA256: &str = "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25";
    let download = |path: &Path| Hub::from_environment().download(SOURCE, Some(SHA256), path, progress);
    let name = format!("graphs/pyannote-segmentation-{SHA256:.12}.onnx");
    cache.entry(&name, progress, download).context(format_args!("fetching {}", SOURCE[0]))
}

/// The one file of weights, or the shards that an index lists.
fn weight_files(folder: &Path) -> Result<BTreeSet<String>> {
    #[derive(serde::Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }

    if !folder.join(SHARD_INDEX_FILE).exists() {
        return Ok([WEIGHTS_FILE.into()].into());
    }
    let index: Index = serde_json::from_slice(&fs::read(folder.join(SHARD_INDEX_FILE))?)
        .map_err(Error::invalid)
        .context(SHARD_INDEX_FILE)?;
    if index.weight_map.values().any(|file| file.contains('/') || !file.ends_with(".safetensors")) {
        return Err(Error::invalid(format_args!(
            "{SHARD_INDEX_FILE} names something other than a safetensors file beside it"
        )));
    }
    Ok(index.weight_map.into_values().collect())
}
