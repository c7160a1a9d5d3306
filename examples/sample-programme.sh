#!/usr/bin/env bash
# Writes a short French news bulletin, spoken by espeak-ng over a test card, to the MP4 file named.
set -euo pipefail

bulletin="Bonsoir, et bienvenue dans votre journal. Demain, il va faire très beau dans le sud de la France. \
Le gouvernement présente aujourd'hui son projet de loi sur l'éducation nationale. Merci de votre attention, et bonne soirée."

espeak-ng -v fr -s 145 --stdout "$bulletin" |
  ffmpeg -v error -y -f wav -i - -f lavfi -i smptebars=size=320x180:rate=25 -af adelay=1000,apad=pad_dur=2 \
    -shortest -c:v mpeg4 -c:a aac -timecode 10:00:00:00 -f mp4 "file:${1:?usage: sample-programme.sh OUTPUT.mp4}"
