//! Finds the programmes in a broadcaster's archive, for `cartouche corpus add` to learn from. A programme is a subtitle
//! file, with the media or the Transcript of the same name if one lies beside it.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::error::{Context, Error, Result};
use crate::formats::{self, Format, ReadOptions};
use crate::settings::spoken_language;
use crate::text::encoding;

/// The extensions of media files, best first: sound alone is the quickest to read. Other files, such as stills, running
/// orders and checksums, are ignored.
const MEDIA: &str = "wav bwf w64 rf64 flac aif aiff mp3 mp2 m4a aac ac3 eac3 ogg oga opus mka wma caf \
                     mp4 m4v mov mxf mkv webm ts m2ts mts m2t mpg mpeg vob avi wmv asf flv ogv dv gxf lxf 3gp";
/// The subtitle formats, best first. Those with colours are preferred, since colours tell sounds and music from speech.
const SUBTITLES: [Format; 6] = [Format::Stl, Format::Ttml, Format::Json, Format::Vtt, Format::Srt, Format::Tagged];
/// Suffixes that may follow a programme's name in a file's name, as in `journal.sme.srt`. A language code may too.
const SUFFIXES: [&str; 5] = ["transcript", "subtitles", "sme", "sdh", "cc"];

pub struct Item {
    /// The programme's path from the folder given on the command line, without the extension.
    pub name: String,
    /// The names of the folders that lead to it, starting with the one given on the command line.
    pub folders: Vec<String>,
    pub subtitles: PathBuf,
    /// The language that the subtitle file's name gives, if any.
    pub language: Option<&'static str>,
    /// The programme's media or Transcript, if there is one.
    pub programme: Option<PathBuf>,
}

#[derive(Default)]
pub struct Archive {
    pub items: Vec<Item>,
    /// Files that were not taken, each with the reason.
    pub passed_over: Vec<String>,
    pub unreadable: Vec<Error>,
    visited: HashSet<PathBuf>,
}

/// The files that share a name in one folder, each with its rank. The lowest rank is taken.
#[derive(Default)]
struct Namesakes {
    subtitles: Vec<(usize, PathBuf)>,
    programmes: Vec<(usize, PathBuf)>,
}

impl Archive {
    /// Searches `paths`. A path that is a file also brings in the files of the same name beside it. The folder
    /// `except`, the corpus's own, is skipped, and so are subtitles whose name gives another language than `language`.
    pub fn find(paths: &[PathBuf], except: &Path, language: Option<&str>) -> Result<Self> {
        let mut archive = Self { visited: except.canonicalize().into_iter().collect(), ..Self::default() };
        let mut files: BTreeMap<PathBuf, HashSet<PathBuf>> = BTreeMap::new();
        for path in paths {
            let is_folder = std::fs::metadata(path).map_err(Error::invalid).context(path.display())?.is_dir();
            if is_folder {
                archive.walk(path, path, None, language);
            } else {
                let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
                files.entry(folder.into()).or_default().insert(folder.join(path.file_name().unwrap_or_default()));
            }
        }
        files.iter().for_each(|(folder, only)| archive.walk(folder, folder, Some(only), language));
        Ok(archive)
    }

    fn walk(&mut self, root: &Path, folder: &Path, only: Option<&HashSet<PathBuf>>, language: Option<&str>) {
        if only.is_none() && folder.canonicalize().is_ok_and(|folder| !self.visited.insert(folder)) {
            return;
        }
        let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = listed.context(folder.display()).unwrap_or_else(|error| {
            self.unreadable.push(error);
            Vec::new()
        });
        paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
        paths.sort();
        let (folders, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.is_dir());

        let media = files.iter().filter(|path| media_rank(path).is_some());
        let media: HashSet<String> = media.map(|path| stem(path).to_lowercase()).collect();
        let wanted: Option<HashSet<_>> =
            only.map(|only| only.iter().map(|path| name(path, &media).0.to_lowercase()).collect());
        let mut groups: BTreeMap<String, Namesakes> = BTreeMap::new();
        for path in files {
            let (name, tag) = name(&path, &media);
            if wanted.as_ref().is_none_or(|wanted| wanted.contains(&name.to_lowercase())) {
                let other_language = tag.filter(|&tag| language.is_some_and(|language| language != tag));
                let is_named = only.is_some_and(|only| only.contains(&path));
                self.sort(path, groups.entry(name.to_lowercase()).or_default(), other_language, is_named);
            }
        }
        groups.into_values().for_each(|group| self.take(group, root, &media));
        for folder in folders.iter().filter(|_| only.is_none()) {
            self.walk(root, folder, None, language);
        }
    }

    /// Adds a file to its group as subtitles or as a programme, with a rank. `is_named` says that the command line gave
    /// this very file, which is then preferred.
    fn sort(&mut self, path: PathBuf, group: &mut Namesakes, other_language: Option<&str>, is_named: bool) {
        let rank = |rank: usize| if is_named { 0 } else { 1 + rank };
        let format = Format::from_path(&path).ok();
        let is_subtitles = match format {
            Some(Format::Json) => match encoding::read_bytes(&path)
                .and_then(|bytes| formats::read(&bytes, &ReadOptions { format, ..ReadOptions::default() }))
            {
                Ok(formats::Document::Subtitles(_)) => true,
                Ok(_) => return group.programmes.push((rank(0), path)),
                // Unreadable JSON gets the worst rank. Beside media it is probably a catalogue's record, and is
                // ignored. Alone, it is taken for a Transcript, so that its fault is reported.
                Err(_) => return group.programmes.push((usize::MAX, path)),
            },
            Some(Format::Ttml) if extension(&path) == "xml" && !is_named => is_ttml(&path),
            format => format.is_some(),
        };
        if let (true, Some(tag)) = (is_subtitles, other_language) {
            self.passed_over
                .push(format!("{}: its name gives another language: add it with --language {tag}", path.display()));
        } else if is_subtitles {
            let place = SUBTITLES.iter().position(|&other| Some(other) == format).unwrap_or_default();
            group.subtitles.push((rank(place), path));
        } else if let Some(place) = media_rank(&path).or(is_named.then_some(0)) {
            group.programmes.push((rank(1 + place), path));
        }
    }

    /// Makes an item of a group's best subtitles and best programme, and notes the subtitle files that it passes over.
    fn take(&mut self, mut group: Namesakes, root: &Path, media: &HashSet<String>) {
        group.subtitles.sort();
        let programme = group.programmes.into_iter().min().map(|(_, path)| path);
        let mut files = group.subtitles.into_iter().map(|(_, path)| path);
        let Some(subtitles) = files.next() else {
            let lone = programme.map(|path| format!("{}: no subtitles of the same name can be read", path.display()));
            return self.passed_over.extend(lone);
        };
        self.passed_over.extend(files.map(|path| format!("{}: {} was taken", path.display(), subtitles.display())));
        let below = subtitles.parent().and_then(|folder| folder.strip_prefix(root).ok()).unwrap_or(Path::new(""));
        let root = root.canonicalize().unwrap_or_default();
        let folders = root.file_name().into_iter().chain(below).map(|part| part.to_string_lossy().into_owned());
        let (name, language) = name(&subtitles, media);
        let name = below.join(name).to_string_lossy().into_owned();
        self.items.push(Item { name, folders: folders.collect(), subtitles, language, programme });
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().nfc().collect()
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn media_rank(path: &Path) -> Option<usize> {
    let extension = extension(path);
    MEDIA.split_whitespace().position(|known| known == extension)
}

/// The name of a file's programme, and the language that the file's name gives. `media` are the stems of the media.
fn name(path: &Path, media: &HashSet<String>) -> (String, Option<&'static str>) {
    let (mut name, mut language) = (stem(path), None);
    while let Some((rest, suffix)) = name.rsplit_once('.').filter(|_| !media.contains(&name.to_lowercase())) {
        let is_mark = SUFFIXES.contains(&suffix.to_lowercase().as_str()) || media_rank(name.as_ref()).is_some();
        match spoken_language(suffix) {
            _ if is_mark => {}
            Some(tag) => language = Some(tag),
            None => break,
        }
        name.truncate(rest.len());
    }
    (name, language)
}

/// Whether an `.xml` file is TTML. One that cannot be opened counts as TTML, so that its fault is reported.
fn is_ttml(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(formats::SNIFF_BYTES as u64).read_to_end(&mut head));
    read.is_err() || Format::sniff(&head) == Some(Format::Ttml)
}
