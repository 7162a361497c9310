#!/bin/bash
# Uploads a dump (`backups`), or MongoDB's log since the last upload (`logs`).
set -euo pipefail
kind=$1
cursor=/srv/mongo/log-cursor

# The file is finished on the data disk first, so that a failed dump is never uploaded.
mountpoint --quiet /srv/mongo
work=$(mktemp --directory --tmpdir=/srv/mongo)
trap 'rm -rf "$work"' EXIT

if [[ $kind == backups ]]; then
  docker exec --interactive mongo mongodump --config /dev/stdin --username root \
    --authenticationDatabase admin --archive --gzip </etc/stack/mongodump.yaml >"$work/upload"
else
  [[ ! -f $cursor ]] || cp "$cursor" "$work/cursor"
  journalctl --unit container@mongo --output cat --cursor-file "$work/cursor" | gzip >"$work/upload"
fi

# The role's credentials are one hop away from the host's network only.
docker run --rm --network host --env AWS_REGION --volume "$work:/work:ro" "$IMAGE" \
  s3 cp --only-show-errors /work/upload "s3://$BUCKET/$kind/$(date --utc +%Y-%m-%dT%H%M%SZ).gz"

[[ ! -f $work/cursor ]] || mv "$work/cursor" "$cursor"
