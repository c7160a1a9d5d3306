-- Text as a search compares it: in lower case, without accents, with ligatures spelt out, and with one kind of
-- apostrophe, hyphen and space. `lower` knows only ASCII in some locales, so capitals with accents are listed too.
CREATE OR REPLACE FUNCTION folded(text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT regexp_replace(
        replace(replace(replace(
            translate(
                lower($1),
                'ÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝŸàáâãäåçèéêëìíîïñòóôõöøùúûüýÿŒÆ’‘ʼ‐‑–—'
                    -- No-break spaces, then the combining accents of decomposed text, which are removed.
                    || U&'\00A0\202F\2009' || U&'\0300\0301\0302\0303\0308\030A\0327',
                'aaaaaaceeeeiiiinoooooouuuuyyaaaaaaceeeeiiiinoooooouuuuyyœæ''''''----   '
            ),
            'œ', 'oe'), 'æ', 'ae'), 'ß', 'ss'),
        ' +', ' ', 'g')
$$;

-- A stored column keeps its old values until it is made again.
ALTER TABLE jobs DROP COLUMN searched,
    ADD COLUMN searched text GENERATED ALWAYS AS (folded(coalesce(title, '') || ' ' || coalesce(external_id, ''))) STORED;
