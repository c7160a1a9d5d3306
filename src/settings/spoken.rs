//! The languages that Whisper knows, and the tags that name them on an audio track.

/// For each language, Whisper's code and then the ISO 639-2 codes that containers use.
const LANGUAGES: &str = "\
    af afr,am amh,ar ara,as asm,az aze,ba bak,be bel,bg bul,bn ben,bo bod tib,br bre,bs bos,ca cat,cs ces cze,\
    cy cym wel,da dan,de deu ger,el ell gre,en eng,es spa,et est,eu eus baq,fa fas per,fi fin,fo fao,fr fra fre,\
    gl glg,gu guj,ha hau,haw,he heb,hi hin,hr hrv,ht hat,hu hun,hy hye arm,id ind,is isl ice,it ita,ja jpn,jw jav,\
    ka kat geo,kk kaz,km khm,kn kan,ko kor,la lat,lb ltz,ln lin,lo lao,lt lit,lv lav,mg mlg,mi mri mao,mk mkd mac,\
    ml mal,mn mon,mr mar,ms msa may,mt mlt,my mya bur,ne nep,nl nld dut,nn nno,no nor nob,oc oci,pa pan,pl pol,\
    ps pus,pt por,ro ron rum,ru rus,sa san,sd snd,si sin,sk slk slo,sl slv,sn sna,so som,sq sqi alb,sr srp,su sun,\
    sv swe,sw swa,ta tam,te tel,tg tgk,th tha,tk tuk,tl tgl fil,tr tur,tt tat,uk ukr,ur urd,uz uzb,vi vie,yi yid,\
    yo yor,yue,zh zho chi";

/// Whisper's code for each of its languages.
pub fn spoken_languages() -> impl Iterator<Item = &'static str> {
    LANGUAGES.split(',').filter_map(|codes| codes.split(' ').next())
}

/// Whisper's code for a tag such as `fr`, `fre` or `fr-CA`.
pub fn spoken_language(tag: &str) -> Option<&'static str> {
    let primary = crate::text::language::primary(tag);
    LANGUAGES.split(',').find(|codes| codes.split(' ').any(|code| code == primary))?.split(' ').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_whispers_hundred_languages_is_found_by_any_of_its_tags() {
        assert_eq!(spoken_languages().count(), 100);
        assert_eq!(
            ["fr", "FRE", "fra", "fr-CA", "ger", "und"].map(spoken_language),
            [Some("fr"), Some("fr"), Some("fr"), Some("fr"), Some("de"), None]
        );
    }
}
