//! Where a Whisper checkpoint comes from: a built-in name, a hub id or a folder.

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

/// One of OpenAI's checkpoints (Apache-2.0 or MIT), at a fixed commit.
pub struct BuiltInWhisper {
    pub name: &'static str,
    commit: &'static str,
    /// Of the settings files, then of the weights.
    sha256: [&'static str; 4],
}

const OLDER_TOKENIZER: &str = "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566";

pub const BUILT_IN_WHISPERS: [BuiltInWhisper; 4] = [
    BuiltInWhisper {
        name: "large-v3-turbo",
        commit: "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
        sha256: [
            "c5b526b3e3cd64cd8940dabb45e8ba726629e22d8ed389c29b552f9140daf04a",
            "cce11bfe3aaa6ae9e072ea2637caaec8795e68d9b67e655a5af16ee509681a4c",
            "297b13372ac43916285644fb9687add3cc62ee2a1adb60da3dc25cc94c1871fd",
            "542566a422ae4f3fd23f1ba11add198fca01bbf82e66e6a2857b3f608b1eb9d1",
        ],
    },
    BuiltInWhisper {
        name: "small",
        commit: "973afd24965f72e36ca33b3055d56a652f456b4d",
        sha256: [
            "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4",
            "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
            OLDER_TOKENIZER,
            "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
        ],
    },
    BuiltInWhisper {
        name: "base",
        commit: "e37978b90ca9030d5170a5c07aadb050351a65bb",
        sha256: [
            "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
            "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
            OLDER_TOKENIZER,
            "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        ],
    },
    BuiltInWhisper {
        name: "tiny",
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
pub struct WhisperSource {
    name: String,
    /// Changes when the weights do.
    revision: String,
    place: Place,
}

enum Place {
    Hub { repository: String, sha256: Option<[&'static str; 4]> },
    Folder(PathBuf),
}

impl WhisperSource {
    pub fn resolve(name: &str, cache: &Cache, progress: &Progress) -> Result<Self> {
        let short_name = name.strip_prefix("openai/whisper-").unwrap_or(name);
        if let Some(built_in) = BUILT_IN_WHISPERS.iter().find(|whisper| whisper.name == short_name) {
            return Ok(Self::built_in(built_in));
        }
        if Path::new(name).is_dir() {
            return Self::folder(Path::new(name)).context(format_args!("asr_model `{name}`"));
        }
        let unknown = || {
            let names = BUILT_IN_WHISPERS.map(|whisper| whisper.name).join(", ");
            Error::invalid(format_args!("asr_model: `{name}` is none of {names}, nor a folder, nor a model on the hub"))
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
            place: Place::Hub { repository: name.into(), sha256: None },
        })
    }

    pub fn built_in(whisper: &BuiltInWhisper) -> Self {
        let place = Place::Hub { repository: format!("openai/whisper-{}", whisper.name), sha256: Some(whisper.sha256) };
        Self { name: whisper.name.into(), revision: whisper.commit.into(), place }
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
        Ok(Self { name, revision: hex::encode(hasher.finalize()), place: Place::Folder(folder) })
    }

    /// Such as `small@973afd24965f`.
    pub fn version(&self) -> String {
        format!("{}@{:.12}", self.name, self.revision)
    }

    /// Downloads what is missing, and gives the checkpoint's folder and the files of its weights.
    pub fn fetch(&self, cache: &Cache, progress: &Progress) -> Result<(PathBuf, Vec<PathBuf>)> {
        let folder = match &self.place {
            Place::Folder(folder) => folder.clone(),
            Place::Hub { repository, sha256 } => {
                self.download(repository, *sha256, cache, progress).context(format_args!("fetching {repository}"))?
            }
        };
        let weights = weight_files(&folder)?.iter().map(|file| folder.join(file)).collect();
        Ok((folder, weights))
    }

    fn download(
        &self,
        repository: &str,
        sha256: Option<[&str; 4]>,
        cache: &Cache,
        progress: &Progress,
    ) -> Result<PathBuf> {
        let (hub, folder) = (Hub::from_environment(), format!("checkpoints/{repository}/{}", self.revision));
        let fetch = |file: &str, pinned: Option<&str>| {
            let download = |path: &Path| {
                let sha256 = match pinned {
                    Some(sha256) => Some(sha256.to_owned()),
                    None => {
                        hub.look_up(repository, &self.revision, file)?.ok_or(Error::unsupported("no such file"))?.sha256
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
        if sha256.is_none() && !cache.path(&folder).join(WEIGHTS_FILE).exists() && is_listed(SHARD_INDEX_FILE)? {
            fetch(SHARD_INDEX_FILE, None)?;
        }
        for file in weight_files(&cache.path(&folder))? {
            fetch(&file, sha256.map(|sha256| sha256[SETTINGS_FILES.len()]))?;
        }
        Ok(cache.path(&folder))
    }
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
