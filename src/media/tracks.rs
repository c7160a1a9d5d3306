//! Chooses the track and channels that carry the programme's main sound: from the options, or else from the file's
//! tags, or else by listening to excerpts.

use super::audition::Audition;
use super::downmix::Mix;
use super::probe::{Probe, Track};
use crate::error::{Error, Result};
use crate::settings::{JobSettings, spoken_language};
use crate::timeline::AudioChoice;

/// At most this many tracks or channels are listened to. Sixteen mono tracks are the most that delivery specifications
/// ask for.
const MAX_AUDITIONS: usize = 16;
/// A candidate is taken for music and effects if its seconds of speech are under this share of the best candidate's.
const VOICE_SHARE: f32 = 0.5;

/// Something to listen to: a whole track, or one channel of a track that does not say what its channels are.
#[derive(Clone, Copy)]
struct AudioSource {
    track: usize,
    channel: Option<usize>,
}

pub fn choose(mut audition: Audition, settings: &JobSettings) -> Result<(AudioChoice, Mix)> {
    let probe = audition.probe;
    let (mut tracks, mut reason) = named_or_tagged(probe, settings)?;
    if let Some(channels) = &settings.options.audio_channels {
        return by_option(probe, tracks[0], channels, reason);
    }

    let candidates: Vec<AudioSource> =
        tracks.iter().flat_map(|&track| candidates_of(track, &probe.tracks[track])).take(MAX_AUDITIONS).collect();
    let mut chosen = vec![candidates[0]];
    if candidates.len() > 1 {
        (chosen, reason) = by_ear(&candidates, settings.language(), &mut audition)?;
    }
    if let [AudioSource { track, channel: channel @ None }] = &mut chosen[..]
        && probe.tracks[*track].channels == 2
        && let Some(own) = audition.dual_mono_channel(*track, settings.language())?
    {
        *channel = Some(own);
        reason.push_str("; one channel, since the other has another language");
    }
    tracks = chosen.iter().map(|candidate| candidate.track).collect();
    tracks.dedup();
    let mix = match (chosen[0].channel, &tracks[..]) {
        (Some(_), _) => Mix::Channels(chosen.iter().filter_map(|candidate| candidate.channel).collect()),
        (None, &[track]) => usual_mix(&probe.tracks[track], probe),
        (None, _) => Mix::Channels(vec![0, 1]),
    };
    let channels = match &mix {
        Mix::Channels(channels) => channels.clone(),
        Mix::Centre if probe.tracks[tracks[0]].has_centre => {
            reason.push_str("; the centre channel, or the front pair wherever it is unused");
            vec![2]
        }
        Mix::Centre => (0..probe.tracks[tracks[0]].channels).collect(),
    };
    Ok((AudioChoice { tracks, channels, reason }, mix))
}

/// Like [`choose`], but from the options and the tags alone, since a live stream cannot be listened to in advance.
pub fn choose_unheard(probe: &Probe, settings: &JobSettings) -> Result<(AudioChoice, Mix)> {
    let (tracks, reason) = named_or_tagged(probe, settings)?;
    if let Some(channels) = &settings.options.audio_channels {
        return by_option(probe, tracks[0], channels, reason);
    }
    let (track, reason) =
        (&probe.tracks[tracks[0]], if tracks.len() > 1 { "the first main track".into() } else { reason });
    let channels = if track.has_centre { vec![2] } else { (0..track.channels).collect() };
    Ok((AudioChoice { tracks: vec![tracks[0]], channels, reason }, usual_mix(track, probe)))
}

/// The track that `audio_track` names, or else those that the tags leave, and why.
fn named_or_tagged(probe: &Probe, settings: &JobSettings) -> Result<(Vec<usize>, String)> {
    Ok(match settings.options.audio_track.map(usize::from) {
        Some(track) if probe.tracks.get(track).is_some_and(|track| track.channels > 0) => {
            (vec![track], "audio_track names it".into())
        }
        Some(track) => {
            let count = probe.tracks.len();
            return Err(Error::invalid(format_args!(
                "audio_track: there is no sound on track {track}; the file has {count}, numbered from 0"
            )));
        }
        None => by_tags(&probe.tracks, settings.language())?,
    })
}

/// The tracks that the tags cannot choose between, the default one first.
fn by_tags(tracks: &[Track], language: Option<&str>) -> Result<(Vec<usize>, String)> {
    let mut left: Vec<usize> = (0..tracks.len()).filter(|&index| tracks[index].channels > 0).collect();
    if left.is_empty() {
        return Err(Error::invalid("the file's audio tracks hold no sound that can be decoded"));
    }
    left.retain(|&index| !tracks[index].is_description);
    if left.is_empty() {
        return Err(Error::invalid(
            "the file's only sound is an audio description: to subtitle it, name it with audio_track",
        ));
    }
    let spoken = |track: &Track| spoken_language(track.language.as_deref()?);
    let mut reason =
        if tracks.len() == 1 { "the only track" } else { "the only track that is not an audio description" }.to_owned();
    type Test<'a> = &'a dyn Fn(&Track) -> bool;
    let preferences: [(Test, &str); 3] = [
        (&|track| !track.is_commentary, "the only track that is not a description or a commentary"),
        (&|track| language.is_some() && spoken(track) == language, "the main track tagged with the job's language"),
        (
            &|track| language.is_some() && spoken(track).is_none(),
            "the only main track not tagged with another language",
        ),
    ];
    for (is_preferred, why) in preferences {
        let preferred: Vec<usize> = left.iter().copied().filter(|&index| is_preferred(&tracks[index])).collect();
        if (1..left.len()).contains(&preferred.len()) {
            (left, reason) = (preferred, why.into());
        }
    }
    // Muxers mark the first track as the default unasked, so it only sets the order.
    left.sort_by_key(|&index| !tracks[index].is_default);
    Ok((left, reason))
}

/// Takes the channels that `audio_channels` names. In a file of mono tracks, channel numbers run on from `track`
/// through the tracks after it.
fn by_option(probe: &Probe, track: usize, channels: &[u16], reason: String) -> Result<(AudioChoice, Mix)> {
    let channels: Vec<usize> = channels.iter().map(|&channel| channel.into()).collect();
    let monos = probe.tracks[track..].iter().take_while(|track| track.channels == 1 && !probe.is_transmission).count();
    let count = monos.max(probe.tracks[track].channels);
    if channels.is_empty() || channels.iter().any(|&channel| channel >= count) || (monos > 1 && channels.len() > 2) {
        let most = if monos > 1 { "one or two" } else { "some" };
        return Err(Error::invalid(format_args!(
            "audio_channels: name {most} of the {count} channels, numbered from 0"
        )));
    }
    let (tracks, channels) = match monos {
        0 | 1 => (vec![track], channels),
        _ => (channels.iter().map(|channel| track + channel).collect(), (0..channels.len()).collect()),
    };
    let reason = if monos > 1 {
        "audio_channels names them".into()
    } else {
        format!("{reason}; audio_channels names the channels")
    };
    Ok((AudioChoice { tracks, channels: channels.clone(), reason }, Mix::Channels(channels)))
}

fn candidates_of(index: usize, track: &Track) -> Vec<AudioSource> {
    // Eight channels are four pairs as often as they are 7.1, whatever the header says.
    if track.channels <= 2 || (track.has_centre && track.channels <= 6) {
        return vec![AudioSource { track: index, channel: None }];
    }
    (0..track.channels).map(|channel| AudioSource { track: index, channel: Some(channel) }).collect()
}

fn usual_mix(track: &Track, probe: &Probe) -> Mix {
    // A broadcast can switch from stereo to 5.1 at any moment.
    if track.has_centre || (probe.is_transmission && track.channels == 2) {
        Mix::Centre
    } else {
        Mix::Channels((0..track.channels).collect())
    }
}

/// Listens to the candidates, and returns the first in which the language is spoken, with the other half of its stereo
/// pair if that has the language too.
fn by_ear(
    candidates: &[AudioSource],
    language: Option<&str>,
    audition: &mut Audition,
) -> Result<(Vec<AudioSource>, String)> {
    let (probe, mut heard) = (audition.probe, Vec::new());
    for &candidate in candidates {
        let track = &probe.tracks[candidate.track];
        let mix = match candidate.channel {
            Some(channel) => Mix::Channels(vec![channel]),
            None if track.has_centre => Mix::Centre,
            None => Mix::Channels((0..track.channels).collect()),
        };
        let [samples] = audition.excerpts(candidate.track, [mix])?;
        heard.push((candidate, audition.listener.voice_seconds(&samples)?, samples));
    }
    let most = heard.iter().map(|(_, voice, _)| *voice).fold(0.0, f32::max);
    heard.retain(|(_, voice, _)| *voice >= VOICE_SHARE * most);

    let Some(language) = language.filter(|_| most > 0.0 && heard.len() > 1) else {
        return Ok((
            vec![heard[0].0],
            if most > 0.0 { "the first with speech on it" } else { "the first: no speech was heard on any" }.into(),
        ));
    };
    let is_pair = |left: AudioSource, right: AudioSource| match (left.channel, right.channel) {
        (Some(channel), Some(next)) => left.track == right.track && channel % 2 == 0 && next == channel + 1,
        // Only a master splits a stereo pair over two tracks. In a broadcast stream, two tracks are two versions or two
        // services.
        _ => {
            !probe.is_transmission
                && left.track.is_multiple_of(2)
                && right.track == left.track + 1
                && [left, right].iter().all(|half| probe.tracks[half.track].channels == 1)
        }
    };
    for (index, (candidate, _, samples)) in heard.iter().enumerate() {
        if audition.listener.language(samples)? == Some(language) {
            let mut chosen = vec![*candidate];
            if let Some((other, _, other_samples)) =
                heard.get(index + 1).filter(|(other, ..)| is_pair(*candidate, *other))
                && (other_samples == samples || audition.listener.language(other_samples)? == Some(language))
            {
                chosen.push(*other);
            }
            return Ok((chosen, "the first on which the job's language is heard".into()));
        }
    }
    Ok((vec![heard[0].0], "the first with speech on it, though the job's language was heard on none".into()))
}
