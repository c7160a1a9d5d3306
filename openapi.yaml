openapi: 3.1.0
info:
  title: Cartouche
  description: Turns television programmes into subtitles for deaf and hard-of-hearing viewers. docs/integrating.md describes deliveries and feeds.
  version: 0.1.0
paths:
  /healthz:
    get:
      summary: Whether the process is alive
      operationId: healthz
      responses:
        '200':
          description: It is
          content:
            text/plain:
              schema:
                type: string
  /metrics:
    get:
      summary: Get the installation's figures, for Prometheus
      operationId: metrics
      responses:
        '200':
          description: The figures
          content:
            text/plain:
              schema:
                type: string
        '503':
          description: The database is unavailable
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /openapi.yaml:
    get:
      summary: Get this description of the API
      operationId: openapi
      responses:
        '200':
          description: OpenAPI 3.1
          content:
            application/yaml: {}
  /readyz:
    get:
      summary: Whether jobs can be accepted
      description: The database and the storage must both answer.
      operationId: readyz
      responses:
        '200':
          description: They can
          content:
            text/plain:
              schema:
                type: string
        '503':
          description: They cannot
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/jobs:
    get:
      summary: List jobs
      description: Newest first. Pages neither skip nor repeat a job while others are added. Needs the scope `read`.
      operationId: list
      parameters:
      - name: status
        in: query
        required: false
        schema:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
      - name: search
        in: query
        description: Part of the title or of `external_id`, whatever its case, accents and ligatures; or 8 or more characters of `id`.
        required: false
        schema:
          type: string
      - name: approved
        in: query
        description: 'Among jobs that succeeded: whether the latest revision is approved.'
        required: false
        schema:
          type: boolean
      - name: delivery
        in: query
        description: The job's `delivery`; `failing` is `failed`, or `pending` after a try that failed.
        required: false
        schema:
          type: string
          description: A state of a job's latest delivery.
          enum:
          - pending
          - delivered
          - failed
          - superseded
          - failing
      - name: external_id
        in: query
        required: false
        schema:
          type: string
      - name: genre
        in: query
        required: false
        schema:
          type: string
      - name: feed
        in: query
        description: The feed's name.
        required: false
        schema:
          type: string
      - name: parent_id
        in: query
        description: The job that these were recaptioned from.
        required: false
        schema:
          type: string
          format: uuid
      - name: created_after
        in: query
        required: false
        schema:
          type: string
          format: date-time
      - name: created_before
        in: query
        required: false
        schema:
          type: string
          format: date-time
      - name: cursor
        in: query
        description: The `next` of the page before.
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: Jobs a page; 50 by default.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 500
          minimum: 1
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobPage'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A filter is refused
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
    post:
      summary: Submit a programme
      description: |-
        Upload it as the field `media` of a form, or give a `media_url` in JSON. It may be media, a Transcript or a
        subtitle file. Put the other fields first, so that a bad one is refused before the upload. By the 202 the job and
        the upload are safely stored. Needs the scope `submit`.
      operationId: submit
      parameters:
      - name: Idempotency-Key
        in: header
        description: The same request, with this and the same API key, gives the same job. A different one is refused.
        required: false
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UrlSubmission'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/UploadSubmission'
        required: true
      responses:
        '202':
          description: The job
          headers:
            Idempotent-Replayed:
              schema:
                type: boolean
              description: Whether an earlier request made the job
            Location:
              schema:
                type: string
              description: The job's path
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          description: The form or the JSON cannot be read
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The upload stalled
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job was deleted meanwhile
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The programme or a field is too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body is neither a form nor JSON
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field is refused, the file is empty, or the key belongs to another request
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The queue is full
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '507':
          description: The disk is full
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}:
    get:
      summary: Get a job
      description: Needs the scope `read`.
      operationId: status
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
    delete:
      summary: Delete a job, with its programme and its results
      description: |-
        A running job is stopped, and nothing more is delivered. Its recaptions stay, and keep the programme.
        Needs the scope `admin`.
      operationId: delete
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '204':
          description: It is gone
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/approve:
    post:
      summary: Approve the latest revision
      description: |-
        This posts it to the callback, unless the receiver has it already. A later revision needs its own approval.
        Needs the scope `review`.
      operationId: approve
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: If-Match
        in: header
        description: The ETag of the revision that was reviewed
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded, or the revision breaks a hard limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: There is a later revision
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: The job has no saved settings, and its profile or genre is missing
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/cancel:
    post:
      summary: Cancel a job
      description: Its worker stops within two seconds, and its callback is told. Needs the scope `submit`, and `read` for another key's job.
      operationId: cancel
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: It has already ended
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/check:
    post:
      summary: Check subtitles without saving them
      description: Gives the report that they would get as the job's next revision. Needs the scope `read`.
      operationId: check
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Subtitles'
        required: true
      responses:
        '200':
          description: The report
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Report'
        '400':
          description: The body was cut short
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The request stalled
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body is not JSON
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: These are not subtitles
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/deliveries:
    get:
      summary: Get a job's deliveries, with every try
      description: Needs the scope `read`.
      operationId: deliveries
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The deliveries
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Deliveries'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/live:
    get:
      summary: Follow a live job's cues
      description: |-
        Server-sent events, each with JSON as its data: `cue`, `interrupted` and `gap`, which are numbered, then `end`.
        `status` tells when the job has a worker or waits for one. docs/live.md describes them. Needs the scope `read`.
      operationId: events
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: last
        in: query
        description: Without `Last-Event-ID`, start with this many of the latest events. By default, start with the first.
        required: false
        schema:
          type: integer
          format: int32
          maximum: 65535
          minimum: 1
      - name: Last-Event-ID
        in: header
        description: Start after this event
        required: false
        schema:
          type: string
          pattern: ^([0-9]{1,9}|end)$
      responses:
        '200':
          description: The events. The schema is that of a cue's data
          content:
            text/event-stream:
              schema:
                $ref: '#/components/schemas/LiveCue'
        '204':
          description: The client has had the last event
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job is not live
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: '`last` or `Last-Event-ID` is refused'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/live.m3u8:
    get:
      summary: Get a live job's subtitle playlist
      description: An HLS playlist of WebVTT segments, on the source's clock. Needs the scope `read`.
      operationId: playlist
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The playlist
          content:
            application/vnd.apple.mpegurl: {}
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job is not live
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/live/{segment}:
    get:
      summary: Get a segment of that playlist
      description: Needs the scope `read`.
      operationId: segment
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: segment
        in: path
        description: As the playlist names it, such as 12.vtt
        required: true
        schema:
          type: string
      responses:
        '200':
          description: WebVTT
          content:
            text/vtt: {}
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job is not live
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/pairs:
    get:
      summary: Get the training pairs
      description: |-
        JSON Lines: stretches of the Transcript, each with its subtitles from the job's reference or, if it has none, from
        the revision last approved. Needs the scope `read`.
      operationId: pairs
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: One pair a line
          content:
            application/x-ndjson:
              schema:
                $ref: '#/components/schemas/PairRecord'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has no reference that matches its speech, and no approved revision
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/preview:
    get:
      summary: Get the state of a job's preview
      description: |-
        The preview is made after the job has succeeded, and expires with the programme. Asking moves a pending one to the
        front of the queue. Needs the scope `read`.
      operationId: preview
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: Where it stands
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Preview'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/preview.mp4:
    get:
      summary: Get the preview
      description: H.264 and AAC, on the subtitles' clock, with the sound that was recognised. Needs the scope `read`.
      operationId: proxy
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The file
          content:
            video/mp4:
              schema:
                $ref: '#/components/schemas/Binary'
        '206':
          description: The part that the Range header names
          content:
            video/mp4:
              schema:
                $ref: '#/components/schemas/Binary'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: No preview is ready
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '416':
          description: The range is not in the file
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/rating:
    put:
      summary: Rate the first draft of an approved job
      description: A later rating replaces this one. Needs the scope `review`.
      operationId: rate
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Rating'
        required: true
      responses:
        '204':
          description: The rating is saved
        '400':
          description: The body was cut short
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The request stalled
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: No revision is approved
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body is not JSON
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A mark is missing, or is not from 1 to 5
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/recaption:
    post:
      summary: Caption a job again, with other options
      description: |-
        Makes a child job from the stored Transcript, with no new recognition. It inherits the options, `title`,
        `external_id`, `priority`, `callback_url` and `deliver`; null unsets one. Needs the scopes `submit` and `read`.
      operationId: recaption
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: Idempotency-Key
        in: header
        description: As for a submission
        required: false
        schema:
          type: string
          maxLength: 255
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
              - $ref: '#/components/schemas/Recaption'
              - type: 'null'
      responses:
        '202':
          description: The child job
          headers:
            Idempotent-Replayed:
              schema:
                type: boolean
              description: Whether an earlier request made the job
            Location:
              schema:
                type: string
              description: The child's path
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          description: The JSON cannot be read
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The request stalled
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has no Transcript
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body is not JSON
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A field is refused
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The queue is full
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/redeliver:
    post:
      summary: Send a job's latest delivery again
      description: It keeps its `webhook-id`, and is tried for another day if need be. Needs the scopes `submit` and `read`.
      operationId: redeliver
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '202':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: It has no callback, has not ended, awaits its first approval, or has been replaced
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/replan:
    post:
      summary: Break and time a corrected passage again
      description: |-
        Gives new cues for the same words, within the job's profile, and saves nothing. A passage has up to 100 cues.
        Needs the scope `review`.
      operationId: replan
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: from
        in: query
        description: The earliest that a cue may start, in seconds. The programme's start by default.
        required: false
        schema:
          type: number
          format: double
          minimum: 0
      - name: to
        in: query
        description: The latest that a cue may end, in seconds. The programme's end by default.
        required: false
        schema:
          type: number
          format: double
          minimum: 0
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Subtitles'
        required: true
      responses:
        '200':
          description: The passage's new cues, without `words`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Subtitles'
        '400':
          description: The body was cut short
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The request stalled
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body is not JSON
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: These are not subtitles, or the passage is empty, too long or has no room
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/report:
    get:
      summary: Check the subtitles against the job's profile
      description: |-
        The same report as `cartouche check --json --transcript`, on the latest revision, with each cue's `doubt`.
        Needs the scope `read`.
      operationId: report
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The report
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Report'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: The job has no saved settings, and its profile or genre is missing
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/retry:
    post:
      summary: Queue a failed or cancelled job again
      description: It keeps its id, and starts from its last checkpoint. Needs the scope `submit`, and `read` for another key's job.
      operationId: retry
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '202':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: It is neither failed nor cancelled, or its programme has expired
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '429':
          description: The queue is full
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/revisions:
    get:
      summary: List a job's revisions, with who saved and who approved each
      description: Needs the scope `read`.
      operationId: revisions
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The revisions
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Revisions'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/stop:
    post:
      summary: Stop a live job
      description: |-
        The words that have been heard get their cues. The job is then captioned in sync with its speech, and ends like
        any other. Needs the scope `submit`, and `read` for another key's job.
      operationId: stop
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '202':
          description: The job
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: It is not live, or it has failed or been cancelled
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/subtitles.json:
    get:
      summary: Get the subtitles as JSON
      description: Needs the scope `read`.
      operationId: json
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: revision
        in: query
        description: A number, or `approved` for the latest one that was approved. The latest of all by default.
        required: false
        schema:
          type: string
          pattern: ^(approved|[0-9]{1,9})$
      responses:
        '200':
          description: The subtitles
          headers:
            ETag:
              schema:
                type: string
              description: The revision's number, in quotes
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Subtitles'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded, or no revision is approved
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: The format cannot hold these subtitles
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
    put:
      summary: Save corrected subtitles as a new revision
      description: A revision may break limits; it cannot be approved until it keeps the hard ones. Needs the scope `review`.
      operationId: save
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: If-Match
        in: header
        description: The ETag of the revision that was corrected
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Subtitles'
        required: true
      responses:
        '200':
          description: The job
          headers:
            ETag:
              schema:
                type: string
              description: The new revision's number, in quotes
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '400':
          description: The body was cut short
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The request stalled
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '412':
          description: There is a later revision
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body is not JSON
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: These are not subtitles that can be written, or a key is unknown
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '428':
          description: If-Match is missing
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/subtitles.srt:
    get:
      summary: Get the subtitles as SRT
      description: Needs the scope `read`.
      operationId: srt
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: revision
        in: query
        description: A number, or `approved` for the latest one that was approved. The latest of all by default.
        required: false
        schema:
          type: string
          pattern: ^(approved|[0-9]{1,9})$
      responses:
        '200':
          description: The subtitles
          headers:
            ETag:
              schema:
                type: string
              description: The revision's number, in quotes
          content:
            application/x-subrip:
              schema:
                type: string
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded, or no revision is approved
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: The format cannot hold these subtitles
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/subtitles.stl:
    get:
      summary: Get the subtitles as EBU STL
      description: Needs the scope `read`.
      operationId: stl
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: revision
        in: query
        description: A number, or `approved` for the latest one that was approved. The latest of all by default.
        required: false
        schema:
          type: string
          pattern: ^(approved|[0-9]{1,9})$
      responses:
        '200':
          description: The subtitles
          headers:
            ETag:
              schema:
                type: string
              description: The revision's number, in quotes
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/Binary'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded, or no revision is approved
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: The format cannot hold these subtitles
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/subtitles.ttml:
    get:
      summary: Get the subtitles as TTML
      description: Needs the scope `read`.
      operationId: ttml
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: revision
        in: query
        description: A number, or `approved` for the latest one that was approved. The latest of all by default.
        required: false
        schema:
          type: string
          pattern: ^(approved|[0-9]{1,9})$
      responses:
        '200':
          description: The subtitles
          headers:
            ETag:
              schema:
                type: string
              description: The revision's number, in quotes
          content:
            application/ttml+xml:
              schema:
                type: string
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded, or no revision is approved
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: The format cannot hold these subtitles
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/subtitles.vtt:
    get:
      summary: Get the subtitles as WebVTT
      description: Needs the scope `read`.
      operationId: vtt
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: revision
        in: query
        description: A number, or `approved` for the latest one that was approved. The latest of all by default.
        required: false
        schema:
          type: string
          pattern: ^(approved|[0-9]{1,9})$
      responses:
        '200':
          description: The subtitles
          headers:
            ETag:
              schema:
                type: string
              description: The revision's number, in quotes
          content:
            text/vtt:
              schema:
                type: string
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job has not succeeded, or no revision is approved
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: The format cannot hold these subtitles
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/transcript:
    get:
      summary: Get what was said, and when
      description: It is there from the end of recognition. Needs the scope `read`.
      operationId: transcript
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The Transcript
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Transcript'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: Recognition has not ended
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/viewing.mp4:
    get:
      summary: Get a viewing copy
      description: The preview with the subtitles burnt in. It is made while it downloads. Needs the scope `read`.
      operationId: viewing_copy
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      - name: revision
        in: query
        description: A number, or `approved` for the latest one that was approved. The latest of all by default.
        required: false
        schema:
          type: string
          pattern: ^(approved|[0-9]{1,9})$
      responses:
        '200':
          description: H.264 and AAC
          content:
            video/mp4:
              schema:
                $ref: '#/components/schemas/Binary'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: No preview is ready
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: The revision is neither a number nor `approved`
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/vocabulary:
    post:
      summary: Add names to a live job's vocabulary
      description: They apply within a second, to the cues that are not yet out. Needs the scope `review`, or `submit` and `read`.
      operationId: vocabulary
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Names'
        required: true
      responses:
        '200':
          description: The whole vocabulary
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Names'
        '400':
          description: The JSON cannot be read
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '408':
          description: The request stalled
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: The job is not on the air
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '413':
          description: The body is too large
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '415':
          description: The body is not JSON
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: A name is too long, or there are too many
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/jobs/{id}/waveform:
    get:
      summary: Get the preview's waveform
      description: One byte for each peak, from 0 to 255, as the square root of the amplitude. Needs the scope `read`.
      operationId: waveform
      parameters:
      - name: id
        in: path
        description: The job's id.
        required: true
        schema:
          type: string
          format: uuid
      responses:
        '200':
          description: The peaks
          content:
            application/octet-stream:
              schema:
                $ref: '#/components/schemas/Binary'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '404':
          description: There is no such job
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '409':
          description: No preview is ready
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/queue:
    get:
      summary: Get the depth of the queue, and the number of workers
      description: Needs the scope `read`.
      operationId: queue
      responses:
        '200':
          description: The figures
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Gauges'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/reviews:
    get:
      summary: Get how much reviewers changed the first drafts, and their ratings, by genre
      description: Needs the scope `read`.
      operationId: reviews
      responses:
        '200':
          description: The figures
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Reviews'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
  /v1/series:
    get:
      summary: Get the names that reviewers corrected in a series, and its speakers' colours
      description: They come from the series' 200 latest approved jobs, newest first. Needs the scope `read`.
      operationId: series
      parameters:
      - name: name
        in: query
        description: The jobs' `series`, whatever its case and accents.
        required: true
        schema:
          type: string
      responses:
        '200':
          description: What the series remembers
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SeriesMemory'
        '401':
          description: The key is missing, unknown or revoked
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '403':
          description: The key lacks the scope
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '422':
          description: The name is missing
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        '503':
          description: 'The database or the storage is unavailable: try again'
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - key: []
components:
  schemas:
    About:
      type: object
      description: What all the pairs of a programme share.
      required:
      - version
      - programme
      - split
      - origin
      - source_kind
      - language
      - genre
      - strategy
      properties:
        genre:
          type: string
          description: '`generic` where there is none.'
        language:
          type: string
        origin:
          $ref: '#/components/schemas/Origin'
        programme:
          type: string
        source_kind:
          $ref: '#/components/schemas/SourceKind'
        split:
          $ref: '#/components/schemas/Split'
        strategy:
          $ref: '#/components/schemas/Strategy'
        version:
          type: integer
          format: int32
          minimum: 0
    Align:
      type: string
      enum:
      - left
      - centre
      - right
    Area:
      type: object
      description: A rectangle, in shares of the picture's width and height from its top left corner.
      required:
      - left
      - top
      - right
      - bottom
      properties:
        bottom:
          type: number
          format: float
        left:
          type: number
          format: float
        right:
          type: number
          format: float
        top:
          type: number
          format: float
    AudioChoice:
      type: object
      description: Which of a programme's tracks and channels were recognised, and why.
      required:
      - tracks
      - channels
      - reason
      properties:
        channels:
          type: array
          items:
            type: integer
            minimum: 0
          description: Zero-based, counted across those tracks.
        reason:
          type: string
        tracks:
          type: array
          items:
            type: integer
            minimum: 0
          description: Zero-based, among the audio tracks. Several where mono tracks make up one mix.
    Binary:
      type: string
      format: binary
    Break:
      type: string
      enum:
      - none
      - line
      - cue
    Changes:
      type: object
      description: How much of a first draft was changed before it was approved.
      required:
      - words
      - changed_words
      - cues
      - changed_cues
      properties:
        changed_cues:
          type: integer
          format: int64
          description: Cues added or removed, or with other text, lines, times, colours or place.
        changed_words:
          type: integer
          format: int64
          description: Words replaced, added or removed. A change of case or punctuation counts.
        cues:
          type: integer
          format: int64
          description: The cues of the first draft.
        words:
          type: integer
          format: int64
          description: The words of the first draft.
    Colour:
      type: string
      description: The eight teletext colours.
      enum:
      - black
      - red
      - green
      - yellow
      - blue
      - magenta
      - cyan
      - white
    Condense:
      type: string
      enum:
      - verbatim
      - clean
      - standard
    CorrectedName:
      type: object
      required:
      - from
      - to
      properties:
        from:
          type: string
          description: The name as the first draft had it.
        to:
          type: string
    Cue:
      type: object
      required:
      - start
      - end
      - lines
      properties:
        align:
          $ref: '#/components/schemas/Align'
        dropped:
          type: array
          items:
            type: integer
            minimum: 0
          description: The Transcript words in that range that condensing left out.
        edits:
          type: array
          items:
            $ref: '#/components/schemas/CueEdit'
          description: What condensing changed, in the order of the text.
        end:
          $ref: '#/components/schemas/Time'
        flags:
          type: array
          items:
            $ref: '#/components/schemas/Flag'
        id:
          type: string
        kind:
          $ref: '#/components/schemas/CueKind'
        lines:
          type: array
          items:
            $ref: '#/components/schemas/Line'
        offers:
          type: array
          items:
            $ref: '#/components/schemas/CueEdit'
          description: |-
            In a cue that is too fast: safe edits that the model was not sure enough of to make, the likeliest first.
            `said` is text that the cue shows at `at`, and `shown` the shorter text to write instead.
        position:
          $ref: '#/components/schemas/Position'
        row:
          type: integer
          format: int32
          description: How many teletext rows further from that edge than usual the cue stands. A line is two rows high.
          maximum: 255
          minimum: 0
        speaker:
          type:
          - string
          - 'null'
        start:
          $ref: '#/components/schemas/Time'
        translation:
          oneOf:
          - $ref: '#/components/schemas/Translation'
          - type: 'null'
        words:
          type:
          - array
          - 'null'
          items:
            type: integer
            minimum: 0
          description: The first and last Transcript word that the cue stands for.
    CueEdit:
      type: object
      description: |-
        A change that condensing made to a cue. Writing `said` in place of `shown` undoes it exactly. Both take in the
        neighbouring word whose capital, comma or elision was mended, so `shown` is never empty.
      required:
      - at
      - said
      - shown
      - words
      - source
      - level
      - probability
      properties:
        at:
          type: integer
          description: Where `shown` starts, in characters of the cue's lines joined by a space.
          minimum: 0
        level:
          type: integer
          format: int32
          description: 'What the viewer loses: 1 for nothing, 2 for some style, 3 for a secondary detail.'
          minimum: 0
        probability:
          type: number
          format: float
          description: How sure its source is that a subtitler would make it, from 0 to 1.
        said:
          type: string
        shown:
          type: string
        source:
          $ref: '#/components/schemas/EditSource'
        words:
          type: array
          items:
            type: integer
            minimum: 0
          description: The first and last Transcript word of `said`.
    CueKind:
      type: string
      enum:
      - speech
      - music
      - sound
      - silence
    CueLimits:
      type: object
      description: The main figures that cues were checked against, for an editor to show. Lengths of time are in seconds.
      required:
      - line_width
      - max_lines
      - reading_speed
      - min_duration
      - max_duration
      - min_gap
      - colours
      - strategy
      properties:
        colours:
          type: boolean
          description: Whether the profile uses colours.
        line_width:
          type: integer
          minimum: 0
        max_duration:
          type: number
          format: double
        max_lines:
          type: integer
          minimum: 0
        min_duration:
          type: number
          format: double
        min_gap:
          type: number
          format: double
        reading_speed:
          type: number
          format: double
          description: Characters a second.
        strategy:
          $ref: '#/components/schemas/Strategy'
    CueReport:
      type: object
      required:
      - id
      - start
      - end
      - lines
      - line_lengths
      - findings
      - flags
      - doubtful
      - doubtful_words
      properties:
        doubt:
          type:
          - number
          - 'null'
          format: double
          description: The estimated probability that the cue's words need correcting, from 0 to 1. Null without recognised words.
        doubtful:
          type: boolean
          description: Whether the cue is among those that a reviewer should hear first.
        doubtful_words:
          type: array
          items:
            type: integer
            minimum: 0
          description: The Transcript words in the cue that are likeliest to be wrong.
        end:
          $ref: '#/components/schemas/Time'
        findings:
          type: array
          items:
            $ref: '#/components/schemas/Finding'
        flags:
          type: array
          items:
            $ref: '#/components/schemas/Flag'
          description: What captioning noted about the cue.
        id:
          type: string
        line_lengths:
          type: array
          items:
            type: integer
            minimum: 0
          description: Each line's length, as the profile counts it.
        lines:
          type: array
          items:
            type: string
        reading_speed:
          type:
          - number
          - 'null'
          format: double
          description: Characters a second. Null for a cue that lasts no time.
        start:
          $ref: '#/components/schemas/Time'
    Deliver:
      type: string
      description: Whether the first subtitles are posted to the callback without approval. Approved revisions and failures always are.
      enum:
      - on_success
      - on_approval
    Deliveries:
      type: object
      required:
      - deliveries
      properties:
        deliveries:
          type: array
          items:
            $ref: '#/components/schemas/Delivery'
          description: Oldest first.
    Delivery:
      type: object
      description: A result to be posted to a job's `callback_url`.
      required:
      - id
      - event
      - sequence
      - url
      - status
      - attempts
      - created_at
      properties:
        attempts:
          type: array
          items:
            $ref: '#/components/schemas/DeliveryAttempt'
        created_at:
          type: string
          format: date-time
        event:
          type: string
          description: '`job.succeeded`, `job.failed` or `job.cancelled`.'
        id:
          type: string
          format: uuid
          description: The `webhook-id` of every try.
        next_attempt_at:
          type:
          - string
          - 'null'
          format: date-time
        revision:
          type:
          - integer
          - 'null'
          format: int32
        sequence:
          type: integer
          format: int64
          description: The `Cartouche-Sequence` header.
        status:
          $ref: '#/components/schemas/DeliveryStatus'
        url:
          type: string
          description: Only the URL's origin is shown, since the rest may hold a token.
    DeliveryAttempt:
      type: object
      description: One try at a delivery.
      required:
      - at
      - seconds
      properties:
        at:
          type: string
          format: date-time
        error:
          type:
          - string
          - 'null'
          description: Null if it was delivered.
        seconds:
          type: number
          format: double
        status:
          type:
          - integer
          - 'null'
          format: int32
          description: The receiver's HTTP status, if it answered.
          minimum: 0
    DeliveryStatus:
      type: string
      enum:
      - pending
      - delivered
      - failed
      - superseded
    EditSource:
      type: string
      description: What proposed an edit.
      enum:
      - hesitation
      - filler
      - restart
      - figures
      - title
      - model
      - rewriter
      - language_model
    Event:
      type: object
      description: A stretch of the programme that its words do not describe.
      required:
      - kind
      - start
      - end
      properties:
        end:
          $ref: '#/components/schemas/Time'
        kind:
          $ref: '#/components/schemas/EventKind'
        start:
          $ref: '#/components/schemas/Time'
    EventKind:
      type: string
      enum:
      - music
      - sound
      - silence
      - unrecognised
      - doubtful
      - damaged
      - overlap
      - other
    Finding:
      type: object
      required:
      - rule
      - hard
      - message
      properties:
        hard:
          type: boolean
          description: Whether the rule is one of the profile's hard limits.
        message:
          type: string
        rule:
          $ref: '#/components/schemas/Rule'
    Flag:
      type: string
      description: Something about a cue that a reviewer should know.
      enum:
      - fast
      - condensed
      - out_of_sync
      - doubtful
      - new
      - unheard
      - reworded
      - translated
      - moved
      - maybe_off_screen
    FrameRate:
      type: string
      description: Frames a second, as a fraction. `25` and `29.97` are read too.
      examples:
      - 25/1
    Gauges:
      type: object
      description: The queue and the workers, now.
      required:
      - queued
      - oldest_queued_seconds
      - running
      - workers
      - pending_deliveries
      properties:
        oldest_queued_seconds:
          type: number
          format: double
        pending_deliveries:
          type: integer
          format: int64
        queued:
          type: integer
          format: int64
        running:
          type: integer
          format: int64
        workers:
          type: integer
          format: int64
    GenreReviews:
      allOf:
      - $ref: '#/components/schemas/Changes'
      - type: object
        required:
        - genre
        - programmes
        - rated
        properties:
          genre:
            type: string
          programmes:
            type: integer
            format: int64
            description: Jobs that were approved.
          rated:
            type: integer
            format: int64
            description: Those of them that were rated.
          ratings:
            oneOf:
            - $ref: '#/components/schemas/Rating'
              description: The mean marks. Null if no job was rated.
            - type: 'null'
      description: The sums over the approved jobs of one genre.
    Job:
      type: object
      required:
      - id
      - status
      - progress
      - attempts
      - priority
      - options
      - media
      - deliver
      - models
      - created_at
      properties:
        approved_revision:
          type:
          - integer
          - 'null'
          format: int32
          description: The latest revision that was approved.
        attempts:
          type: integer
          format: int32
          description: How many times a worker took the job, not counting those when it handed the job back.
        callback_url:
          type:
          - string
          - 'null'
          description: Only the URL's origin is shown, since the rest may hold a token.
        created_at:
          type: string
          format: date-time
        deliver:
          $ref: '#/components/schemas/Deliver'
        delivered_revision:
          type:
          - integer
          - 'null'
          format: int32
          description: The revision that the receiver holds. Null if it holds none of this job's.
        delivery:
          oneOf:
          - $ref: '#/components/schemas/DeliveryStatus'
            description: 'The state of the latest delivery of the job''s present result: its subtitles, or why it has none.'
          - type: 'null'
        error:
          oneOf:
          - $ref: '#/components/schemas/Problem'
            description: Why the job failed, or that it was cancelled.
          - type: 'null'
        external_id:
          type:
          - string
          - 'null'
        feed:
          type:
          - string
          - 'null'
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
        id:
          type: string
          format: uuid
        live:
          oneOf:
          - $ref: '#/components/schemas/LiveStatus'
            description: Null unless the job's programme is a live stream.
          - type: 'null'
        media:
          $ref: '#/components/schemas/Media'
        models:
          $ref: '#/components/schemas/ModelVersions'
        options:
          $ref: '#/components/schemas/JobOptions'
          description: The job's options, with the operator's defaults filled in, and without `vocabulary`, `script` and `terms`.
        pairing:
          oneOf:
          - $ref: '#/components/schemas/Pairing'
            description: Null until the job's reference, or an approved revision, has been paired with its speech.
          - type: 'null'
        parent_id:
          type:
          - string
          - 'null'
          format: uuid
          description: The job that this one was recaptioned from.
        priority:
          type: integer
          format: int32
        progress:
          $ref: '#/components/schemas/JobProgress'
        queue_position:
          type:
          - integer
          - 'null'
          format: int64
          description: The job's place in the queue, from 1, while it is queued.
        replaced_by:
          type:
          - string
          - 'null'
          format: uuid
          description: The job whose subtitles of the same programme the receiver has taken since.
        retry:
          oneOf:
          - $ref: '#/components/schemas/Retry'
            description: Set while the job waits after an error that a retry may help.
          - type: 'null'
        revision:
          type:
          - integer
          - 'null'
          format: int32
          description: The latest revision of the subtitles.
        seconds_left:
          type:
          - number
          - 'null'
          format: double
          description: An estimate of the time until the job ends; null until there is something to base it on.
        started_at:
          type:
          - string
          - 'null'
          format: date-time
          description: When the latest attempt began.
        status:
          $ref: '#/components/schemas/JobStatus'
        submitted_by:
          type:
          - string
          - 'null'
          description: The name of the key that made the job.
        title:
          type:
          - string
          - 'null'
    JobOptions:
      type: object
      description: What a job asks for. An option left unset takes the operator's default, then the genre's or the profile's.
      properties:
        asr_model:
          type:
          - string
          - 'null'
          description: cascade (default), ensemble, parakeet, large-v3-turbo, small, base, tiny, a checkpoint's hub id or folder, or two models joined by +; over HTTP, only what the operator has configured
          default: null
        audio_channels:
          type:
          - array
          - 'null'
          items:
            type: integer
            format: int32
            minimum: 0
          description: Zero-based channels to mix, such as 0,1; chosen from the file unless given
          default: null
        audio_track:
          type:
          - integer
          - 'null'
          format: int32
          description: Zero-based, among the audio tracks; chosen from the file unless given
          default: null
          minimum: 0
        caption_model:
          type:
          - string
          - 'null'
          description: A caption model's folder, or rules for the thesis's baseline; over HTTP, only what the operator has configured
          default: null
        condense:
          oneOf:
          - $ref: '#/components/schemas/Condense'
            description: What may be left out; standard by default
          - type: 'null'
          default: null
        episode:
          type:
          - string
          - 'null'
          description: The episode's title or number, for STL's header and TTML's metadata
          default: null
        frame_rate:
          oneOf:
          - $ref: '#/components/schemas/FrameRate'
            description: Such as 25 or 30000/1001; from the file unless given
          - type: 'null'
          default: null
        genre:
          type:
          - string
          - 'null'
          description: |-
            journal, politique, magazine, documentaire, fiction, jeu, dessin-anime, vulgarisation, sport, or one of the
            operator's own
          default: null
        language:
          type:
          - string
          - 'null'
          description: 'The language spoken: fr (default), any Whisper language code, or auto'
          default: null
        picture:
          type:
          - boolean
          - 'null'
          description: Whether to clear the text in the picture and colour voices that are off screen; true unless shots is false
          default: null
        profile:
          type:
          - string
          - 'null'
          description: csa (default), arte, netflix-fr, ted, or one of the operator's own
          default: null
        publisher:
          type:
          - string
          - 'null'
          description: The publisher of the subtitles, for STL's header and TTML's metadata
          default: null
        reading_speed:
          type:
          - number
          - 'null'
          format: double
          description: Characters a second; overrides the genre and the profile
          default: null
          maximum: 100
          minimum: 1
        script:
          type:
          - string
          - 'null'
          description: The programme's script, or an earlier subtitle file
          default: null
        series:
          type:
          - string
          - 'null'
          description: The series that the programme is part of; the dashboard offers the names corrected in its earlier programmes
          default: null
          maxLength: 200
        shots:
          type:
          - boolean
          - 'null'
          description: Whether to look for shot changes; true by default for stock video
          default: null
        speakers:
          oneOf:
          - $ref: '#/components/schemas/Speakers'
            description: 'A name and a colour for each speaker, as JSON: {"S1": {"name": "A. Martin", "colour": "cyan"}}'
          - type: 'null'
          default: null
        start_timecode:
          oneOf:
          - $ref: '#/components/schemas/Timecode'
            description: The timecode of the first picture, such as 10:00:00:00; from the file unless given
          - type: 'null'
          default: null
        strategy:
          oneOf:
          - $ref: '#/components/schemas/Strategy'
            description: Prepared ahead (stock) or as for a live programme (direct); the genre gives the default
          - type: 'null'
          default: null
        subtitle_language:
          type:
          - string
          - 'null'
          description: The language to translate into, such as fr or en; the programme's by default
          default: null
        terms:
          type:
          - string
          - 'null'
          description: Terms and the translations that they must have, in two columns, as CSV
          default: null
        translate:
          type:
          - boolean
          - 'null'
          description: Translate the speech that is not in the subtitles' language, through the operator's language model
          default: null
        ttml_dialect:
          oneOf:
          - $ref: '#/components/schemas/TtmlDialect'
            description: The kind of TTML to write; the profile gives the default
          - type: 'null'
          default: null
        vocabulary:
          type:
          - string
          - 'null'
          description: Names to spell right, one a line
          default: null
      additionalProperties: false
    JobPage:
      type: object
      required:
      - jobs
      properties:
        jobs:
          type: array
          items:
            $ref: '#/components/schemas/Job'
          description: Newest first.
        next:
          type:
          - string
          - 'null'
          description: The `cursor` of the next page, or null on the last.
    JobProgress:
      type: object
      required:
      - stage
      - fraction
      properties:
        fraction:
          type: number
          format: float
          description: How much of the stage is done, from 0 to 1.
        stage:
          type: string
          description: |-
            `queued`, `starting`, `fetching` (the programme), `downloading` or `converting` (a model, on first use),
            `recognising`, `live`, `captioning` or `done`. A job that failed shows where.
    JobStatus:
      type: string
      enum:
      - queued
      - running
      - succeeded
      - failed
      - cancelled
    JudgedEdit:
      type: object
      description: An edit of the operator's language model, and whether the reviewer kept it.
      required:
      - words
      - said
      - shown
      - level
      - kept
      properties:
        kept:
          type: boolean
          description: False if the reviewer put back what was said.
        level:
          type: integer
          format: int32
          minimum: 0
        said:
          type: string
        shown:
          type: string
        words:
          type: array
          items:
            type: integer
            minimum: 0
          description: The first and last of the pair's `words` that it covers.
    KnownSpeaker:
      type: object
      required:
      - name
      - colour
      properties:
        colour:
          $ref: '#/components/schemas/Colour'
        name:
          type: string
    LabelledWord:
      type: object
      required:
      - text
      - start
      - end
      - ends_sentence
      properties:
        break:
          oneOf:
          - $ref: '#/components/schemas/Break'
            description: The break after the word. Null where the subtitles do not tell.
          - type: 'null'
        end:
          $ref: '#/components/schemas/Time'
        ends_sentence:
          type: boolean
          description: Whether the caption model's sentence ends with this word.
        kept:
          type:
          - boolean
          - 'null'
          description: |-
            Whether the subtitler kept the word. Null where it was rewritten or misheard, or where the source is the
            subtitles' own words.
        start:
          $ref: '#/components/schemas/Time'
        text:
          type: string
    LanguageModelUse:
      type: object
      description: What the operator's language model did for these subtitles.
      properties:
        answered:
          type: integer
          default: 0
          minimum: 0
        asked:
          type: integer
          description: The sentences that it was to rephrase or translate, and those for which it gave a usable answer.
          default: 0
          minimum: 0
        edits_proposed:
          type: integer
          description: The edits that it proposed, and those that passed the verifier.
          default: 0
          minimum: 0
        edits_verified:
          type: integer
          default: 0
          minimum: 0
        failure:
          type:
          - string
          - 'null'
          description: Why condensing went on without it, for some or all of the programme.
          default: null
        model:
          type:
          - string
          - 'null'
          description: The model that answered, as its server names it. Null if none did.
          default: null
    LateStretch:
      type: object
      description: A run of cues that are out of sync. Times are those of the subtitle file.
      required:
      - start
      - end
      - late
      properties:
        end:
          $ref: '#/components/schemas/Time'
        late:
          type: number
          format: double
          description: The median time by which the cues follow their speech, in seconds. Negative if they are early.
        start:
          $ref: '#/components/schemas/Time'
    Line:
      type: object
      required:
      - spans
      properties:
        spans:
          type: array
          items:
            $ref: '#/components/schemas/Span'
    LiveCue:
      allOf:
      - $ref: '#/components/schemas/Cue'
      - type: object
        required:
        - speech
        - delay
        properties:
          delay:
            type: number
            format: double
            description: The seconds from its first word reaching Cartouche to the cue being out.
          speech:
            type: array
            items:
              $ref: '#/components/schemas/Time'
            description: The start of its first word and the end of its last.
      description: A cue as it goes out live. It never changes afterwards.
    LiveStatus:
      type: string
      description: Whether a live job still follows its stream.
      enum:
      - on_air
      - ended
    Media:
      type: object
      required:
      - stored
      properties:
        bytes:
          type:
          - integer
          - 'null'
          format: int64
        duration:
          type:
          - number
          - 'null'
          format: double
          description: The programme's length in seconds, once it has been recognised.
        stored:
          type: boolean
          description: 'Whether the programme is stored: false before it is fetched and after it expires.'
        url:
          type:
          - string
          - 'null'
          description: Only the URL's origin is shown, since the rest may hold a token.
    Metadata:
      type: object
      description: What a delivered file says about its programme, in STL's header and TTML's metadata.
      properties:
        episode:
          type:
          - string
          - 'null'
          default: null
        publisher:
          type:
          - string
          - 'null'
          default: null
        title:
          type:
          - string
          - 'null'
          default: null
    MissingSpeech:
      type: object
      description: A passage of speech that has no subtitles. Times are those of the programme.
      required:
      - start
      - end
      - words
      properties:
        end:
          $ref: '#/components/schemas/Time'
        start:
          $ref: '#/components/schemas/Time'
        words:
          type: integer
          minimum: 0
    ModelVersions:
      type: object
      description: The versions of the models that a run used.
      properties:
        asr_model:
          type:
          - string
          - 'null'
        caption_model:
          type:
          - string
          - 'null'
        language_model:
          type:
          - string
          - 'null'
          description: The operator's language model, as its server names it, if it answered.
    Names:
      type: object
      description: Names to spell right.
      required:
      - names
      properties:
        names:
          type: array
          items:
            type: string
      additionalProperties: false
    Origin:
      type: string
      description: How the subtitles reached the corpus.
      enum:
      - archive
      - reference
      - feed
      - revision
    Pair:
      type: object
      description: A stretch of speech and its subtitles.
      required:
      - start
      - end
      - source
      - target
      - words
      properties:
        edits:
          type: array
          items:
            $ref: '#/components/schemas/JudgedEdit'
          description: 'In a pair from a revision: the edits of the operator''s language model that the reviewer kept or undid.'
        end:
          $ref: '#/components/schemas/Time'
        source:
          type: string
        start:
          $ref: '#/components/schemas/Time'
        target:
          type: string
          description: With `<eol>` after a line and `<eob>` after a cue.
        words:
          type: array
          items:
            $ref: '#/components/schemas/LabelledWord'
          description: The source, as the caption model is given it.
    PairRecord:
      allOf:
      - $ref: '#/components/schemas/About'
      - $ref: '#/components/schemas/Pair'
      description: One line of the pairs.
    Pairing:
      type: object
      description: What came of pairing a job's Transcript with its reference, or else with its approved revision.
      required:
      - origin
      - pairs
      - filtered
      properties:
        error:
          type:
          - string
          - 'null'
          description: Why there are no pairs.
        filtered:
          type: integer
          description: Segments whose speech and subtitles differ by over 40%.
          minimum: 0
        origin:
          $ref: '#/components/schemas/Origin'
        pairs:
          type: integer
          minimum: 0
        split:
          oneOf:
          - $ref: '#/components/schemas/Split'
          - type: 'null'
    Position:
      type: string
      description: The edge of the picture from which a cue's row is counted.
      enum:
      - top
      - bottom
    Preview:
      type: object
      required:
      - status
      - fraction
      - peaks_per_second
      properties:
        error:
          type:
          - string
          - 'null'
          description: Why the last try at it failed.
        fraction:
          type: number
          format: float
          description: How much of it is made, from 0 to 1.
        peaks_per_second:
          type: integer
          description: The waveform's bytes for each second of programme.
          minimum: 0
        status:
          $ref: '#/components/schemas/PreviewStatus'
    PreviewStatus:
      type: string
      enum:
      - pending
      - ready
      - failed
      - absent
    Problem:
      type: object
      description: Why a request was refused or a job failed (RFC 9457).
      required:
      - type
      - code
      - title
      - status
      - detail
      properties:
        code:
          $ref: '#/components/schemas/ProblemCode'
        detail:
          type: string
          description: The cause, for a person. It and `title` are in French if `Accept-Language` prefers it.
        instance:
          type:
          - string
          - 'null'
          description: The path of the job that failed.
        reason:
          $ref: '#/components/schemas/Reason'
          description: The cause, for a program. Absent where the message comes from another program, such as ffmpeg.
        status:
          type: integer
          format: int32
          minimum: 0
        title:
          type: string
        type:
          type: string
    ProblemCode:
      type: string
      description: The kind of problem, for programs.
      enum:
      - malformed
      - unauthorised
      - forbidden
      - not_found
      - method_not_allowed
      - idle
      - conflict
      - cancelled
      - stale
      - unconditional
      - bad_range
      - limit_broken
      - too_large
      - wrong_media_type
      - invalid
      - unsupported
      - over_limit
      - key_reused
      - queue_full
      - internal
      - crashed
      - unavailable
      - storage_full
    Rating:
      type: object
      description: Marks for a first draft, from 1 (bad) to 5 (very good), on the criteria of Buet's thesis, section 6.3.2.2.
      required:
      - spelling
      - punctuation
      - meaning
      - completeness
      - readability
      - segmentation
      properties:
        completeness:
          type: number
          format: double
          description: All that was said is subtitled.
          maximum: 5
          minimum: 1
        meaning:
          type: number
          format: double
          description: The subtitles mean what was said.
          maximum: 5
          minimum: 1
        punctuation:
          type: number
          format: double
          maximum: 5
          minimum: 1
        readability:
          type: number
          format: double
          description: The amount of text on screen, and its speed.
          maximum: 5
          minimum: 1
        segmentation:
          type: number
          format: double
          description: The breaks between cues and lines.
          maximum: 5
          minimum: 1
        spelling:
          type: number
          format: double
          maximum: 5
          minimum: 1
      additionalProperties: false
    Reason:
      type: object
      description: The exact cause of a problem, for a program that words it itself.
      required:
      - code
      - arguments
      properties:
        arguments:
          type: object
          description: The values in the message, by name. `subject` is the field, line or cue that it is about.
          additionalProperties:
            type: string
          propertyNames:
            type: string
        code:
          type: string
          description: Such as `unknown_genre`.
    Recaption:
      type: object
      properties:
        callback_url:
          type:
          - string
          - 'null'
          description: Where the TTML, or the problem document, is posted when the job ends.
          default: null
        caption_model:
          type:
          - string
          - 'null'
          description: A caption model's folder, or rules for the thesis's baseline; over HTTP, only what the operator has configured
          default: null
        condense:
          oneOf:
          - $ref: '#/components/schemas/Condense'
            description: What may be left out; standard by default
          - type: 'null'
          default: null
        conform:
          type:
          - boolean
          - 'null'
          description: Move `subtitles` onto the speech. In a recaption, those that the parent came with.
          default: null
        deliver:
          oneOf:
          - $ref: '#/components/schemas/Deliver'
          - type: 'null'
          default: null
        episode:
          type:
          - string
          - 'null'
          description: The episode's title or number, for STL's header and TTML's metadata
          default: null
        external_id:
          type:
          - string
          - 'null'
          description: Your own name for the programme. It comes back in the `Cartouche-External-Id` header.
          default: null
          maxLength: 255
        frame_rate:
          oneOf:
          - $ref: '#/components/schemas/FrameRate'
            description: Such as 25 or 30000/1001; from the file unless given
          - type: 'null'
          default: null
        genre:
          type:
          - string
          - 'null'
          description: |-
            journal, politique, magazine, documentaire, fiction, jeu, dessin-anime, vulgarisation, sport, or one of the
            operator's own
          default: null
        picture:
          type:
          - boolean
          - 'null'
          description: Whether to clear the text in the picture and colour voices that are off screen; true unless shots is false
          default: null
        priority:
          type:
          - integer
          - 'null'
          format: int32
          description: Higher first; 0 by default.
          default: null
          maximum: 1000000
          minimum: -1000000
        profile:
          type:
          - string
          - 'null'
          description: csa (default), arte, netflix-fr, ted, or one of the operator's own
          default: null
        publisher:
          type:
          - string
          - 'null'
          description: The publisher of the subtitles, for STL's header and TTML's metadata
          default: null
        reading_speed:
          type:
          - number
          - 'null'
          format: double
          description: Characters a second; overrides the genre and the profile
          default: null
          maximum: 100
          minimum: 1
        reference:
          type:
          - string
          - 'null'
          description: 'The programme''s professional subtitles, to make training pairs of: a file in a form, or its text in JSON.'
          default: null
        reference_url:
          type:
          - string
          - 'null'
          description: Where to fetch them instead, by HTTP or HTTPS.
          default: null
        series:
          type:
          - string
          - 'null'
          description: The series that the programme is part of; the dashboard offers the names corrected in its earlier programmes
          default: null
          maxLength: 200
        speakers:
          oneOf:
          - $ref: '#/components/schemas/Speakers'
            description: 'A name and a colour for each speaker, as JSON: {"S1": {"name": "A. Martin", "colour": "cyan"}}'
          - type: 'null'
          default: null
        split:
          oneOf:
          - $ref: '#/components/schemas/Split'
          - type: 'null'
          default: null
        start_timecode:
          oneOf:
          - $ref: '#/components/schemas/Timecode'
            description: The timecode of the first picture, such as 10:00:00:00; from the file unless given
          - type: 'null'
          default: null
        strategy:
          oneOf:
          - $ref: '#/components/schemas/Strategy'
            description: Prepared ahead (stock) or as for a live programme (direct); the genre gives the default
          - type: 'null'
          default: null
        subtitle_language:
          type:
          - string
          - 'null'
          description: The language to translate into, such as fr or en; the programme's by default
          default: null
        subtitles:
          type:
          - string
          - 'null'
          description: 'Existing subtitles to check against the speech, in place of making new ones: a file in a form, or its text in JSON.'
          default: null
        terms:
          type:
          - string
          - 'null'
          description: Terms and the translations that they must have, in two columns, as CSV
          default: null
        title:
          type:
          - string
          - 'null'
          description: The uploaded file's name by default.
          default: null
          maxLength: 500
        translate:
          type:
          - boolean
          - 'null'
          description: Translate the speech that is not in the subtitles' language, through the operator's language model
          default: null
        ttml_dialect:
          oneOf:
          - $ref: '#/components/schemas/TtmlDialect'
            description: The kind of TTML to write; the profile gives the default
          - type: 'null'
          default: null
      additionalProperties: false
    Report:
      type: object
      description: How subtitles measure against a profile.
      required:
      - profile
      - passed
      - limits
      - totals
      - findings
      - flags
      - cues
      properties:
        audio:
          oneOf:
          - $ref: '#/components/schemas/AudioChoice'
            description: The tracks and channels that were recognised.
          - type: 'null'
        cues:
          type: array
          items:
            $ref: '#/components/schemas/CueReport'
          description: In order of time.
        findings:
          type: array
          items:
            $ref: '#/components/schemas/Finding'
          description: What is wrong with the subtitles as a whole. The findings on a cue are under `cues`.
        flags:
          type: array
          items:
            $ref: '#/components/schemas/Event'
          description: |-
            Stretches of the programme that someone must listen to: `unrecognised`, `doubtful`, `damaged`, `overlap`,
            or a `sound` that has no cue.
        language_model:
          oneOf:
          - $ref: '#/components/schemas/LanguageModelUse'
          - type: 'null'
        limits:
          $ref: '#/components/schemas/CueLimits'
        passed:
          type: boolean
          description: Whether no hard limit is broken.
        profile:
          type: string
        speech:
          oneOf:
          - $ref: '#/components/schemas/SpeechReport'
            description: How subtitles that were made elsewhere stand against the speech.
          - type: 'null'
        totals:
          $ref: '#/components/schemas/Totals'
    Retry:
      type: object
      required:
      - cause
      properties:
        at:
          type:
          - string
          - 'null'
          format: date-time
          description: When the job will be tried again. Null once the wait is over.
        cause:
          $ref: '#/components/schemas/Problem'
    Reviews:
      type: object
      required:
      - genres
      properties:
        genres:
          type: array
          items:
            $ref: '#/components/schemas/GenreReviews'
          description: The genres that have an approved job, by name.
    Revision:
      type: object
      required:
      - revision
      - created_at
      properties:
        approved_at:
          type:
          - string
          - 'null'
          format: date-time
        approved_by:
          type:
          - string
          - 'null'
          description: The name of the key that approved it.
        author:
          type:
          - string
          - 'null'
          description: The name of the key that saved it. Null for the first.
        created_at:
          type: string
          format: date-time
        revision:
          type: integer
          format: int32
          description: The revision's number, from 1, which is the first draft.
    Revisions:
      type: object
      required:
      - revisions
      properties:
        revisions:
          type: array
          items:
            $ref: '#/components/schemas/Revision'
          description: Oldest first.
    Rule:
      type: string
      description: A rule that subtitles are checked against.
      enum:
      - line_length
      - line_count
      - time_order
      - min_duration
      - max_duration
      - gap
      - overlap
      - margin
      - reading_speed
      - reading_table
      - line_balance
      - shot_change
      - hides_text
      - unit_of_sense
      - speaker_change
      - colour
      - music
      - silence
      - letters
      - wrong_programme
      - sync
      - missing_speech
      - not_heard
      - negation
      - number
      - name
      - translation
      - language_model
      - no_cues
      - past_end
      - character
    SeriesMemory:
      type: object
      description: |-
        The names that reviewers corrected in a series, and its speakers' colours. They are offered to reviewers, and never
        applied automatically.
      required:
      - names
      - speakers
      properties:
        names:
          type: array
          items:
            $ref: '#/components/schemas/CorrectedName'
        speakers:
          type: array
          items:
            $ref: '#/components/schemas/KnownSpeaker'
    Sighting:
      type: object
      description: Something that stays in one part of the picture for a time.
      required:
      - start
      - end
      - area
      properties:
        area:
          $ref: '#/components/schemas/Area'
        end:
          $ref: '#/components/schemas/Time'
        start:
          $ref: '#/components/schemas/Time'
    Sightings:
      type: object
      description: The text and the faces in a programme's picture.
      required:
      - until
      properties:
        faces:
          type: array
          items:
            $ref: '#/components/schemas/Sighting'
        text:
          type: array
          items:
            $ref: '#/components/schemas/Sighting'
          description: Straps, scores, logos and burnt-in subtitles, each with the band that it is written on.
        until:
          $ref: '#/components/schemas/Time'
          description: The picture was looked at up to here. Nothing is known of what comes later.
    SourceKind:
      type: string
      description: 'What a pair''s source is: a transcript or, with no audio, a reverse model''s text or the subtitles'' own words.'
      enum:
      - speech
      - back-translated
      - subtitles
    Span:
      type: object
      required:
      - text
      properties:
        colour:
          $ref: '#/components/schemas/Colour'
        italic:
          type: boolean
        text:
          type: string
    Speaker:
      type: object
      properties:
        colour:
          oneOf:
          - $ref: '#/components/schemas/Colour'
            description: The colour of all the speaker's cues. Any but black.
          - type: 'null'
          default: null
        name:
          type:
          - string
          - 'null'
          description: The name that opens the speaker's first turn or, with the direct strategy, each turn.
          default: null
          maxLength: 32
      additionalProperties: false
    Speakers:
      type: object
      description: A name and a colour for each speaker, keyed by the speaker's id in the Transcript, such as `S1`.
      additionalProperties:
        $ref: '#/components/schemas/Speaker'
      propertyNames:
        type: string
    SpeechReport:
      type: object
      required:
      - matches
      - by_voice_activity
      - sync
      - speed
      - stretches
      - missing
      properties:
        by_voice_activity:
          type: boolean
          description: Whether the subtitles are in another language, so that only their times were compared.
        matches:
          type: boolean
          description: Whether the subtitles are this programme's. If not, the other fields mean nothing.
        missing:
          type: array
          items:
            $ref: '#/components/schemas/MissingSpeech'
          description: The speech that has no subtitles.
        speed:
          type: number
          format: double
          description: What the cues' times must be multiplied by.
        stretches:
          type: array
          items:
            $ref: '#/components/schemas/LateStretch'
          description: The runs of cues that are out of sync.
        sync:
          $ref: '#/components/schemas/SyncFault'
    Split:
      type: string
      description: Whether a programme is trained on, or held out to judge the training.
      enum:
      - train
      - test
    Strategy:
      type: string
      enum:
      - stock
      - direct
    Style:
      type: object
      properties:
        align:
          $ref: '#/components/schemas/Align'
          default: centre
        colour:
          $ref: '#/components/schemas/Colour'
          default: white
        italic:
          type: boolean
          default: false
        kind:
          $ref: '#/components/schemas/CueKind'
          default: speech
        position:
          $ref: '#/components/schemas/Position'
          default: bottom
        row:
          type: integer
          format: int32
          default: 0
          maximum: 255
          minimum: 0
    Subtitles:
      type: object
      description: The cues that are shown, and when.
      required:
      - cues
      properties:
        cues:
          type: array
          items:
            $ref: '#/components/schemas/Cue'
        frame_rate:
          oneOf:
          - $ref: '#/components/schemas/FrameRate'
          - type: 'null'
        language:
          type: string
        language_model:
          oneOf:
          - $ref: '#/components/schemas/LanguageModelUse'
          - type: 'null'
        metadata:
          $ref: '#/components/schemas/Metadata'
        start_timecode:
          oneOf:
          - $ref: '#/components/schemas/Timecode'
          - type: 'null'
        version:
          type: integer
          format: int32
          minimum: 0
    SyncFault:
      type: string
      description: How the offset between cues and speech behaves.
      enum:
      - in_sync
      - constant
      - drifts
      - jumps
      - wanders
    Time:
      type: number
      format: double
      description: Seconds from the first picture, or from the first sample where there is none.
    Timecode:
      type: string
      description: '`hh:mm:ss:ff`, or `hh:mm:ss;ff` for drop-frame counting.'
      examples:
      - 10:00:00:00
    Totals:
      type: object
      required:
      - cues
      - lines
      - errors
      - warnings
      - findings
      - cpl_over_36
      properties:
        cpl_over_36:
          type: number
          format: double
          description: The percentage of lines over 36 characters.
        cps_over_15:
          type:
          - number
          - 'null'
          format: double
          description: The percentage of cues over 15 characters a second. Null for text with no times.
        cues:
          type: integer
          minimum: 0
        errors:
          type: integer
          description: Findings that break a hard limit.
          minimum: 0
        findings:
          type: object
          description: The number of findings for each rule that has any.
          additionalProperties:
            type: integer
            minimum: 0
          propertyNames:
            type: string
        flesch:
          type:
          - number
          - 'null'
          format: double
          description: Flesch reading ease of the speech, from about 0 (hard) to 100 (easy). Null unless it is French.
        lines:
          type: integer
          minimum: 0
        warnings:
          type: integer
          description: The other findings.
          minimum: 0
    Transcript:
      type: object
      description: The words that were said, and when. Only `words` is required.
      required:
      - words
      properties:
        audio:
          oneOf:
          - $ref: '#/components/schemas/AudioChoice'
            description: The tracks and channels that were recognised.
          - type: 'null'
        duration:
          type:
          - number
          - 'null'
          format: double
          description: The length of the programme.
        events:
          type: array
          items:
            $ref: '#/components/schemas/Event'
        frame_rate:
          oneOf:
          - $ref: '#/components/schemas/FrameRate'
          - type: 'null'
        language:
          type: string
        picture:
          oneOf:
          - $ref: '#/components/schemas/Sightings'
            description: Absent if there is no picture, or it was not looked at.
          - type: 'null'
        shots:
          type: array
          items:
            $ref: '#/components/schemas/Time'
          description: The time of each shot change.
        start_timecode:
          oneOf:
          - $ref: '#/components/schemas/Timecode'
          - type: 'null'
        version:
          type: integer
          format: int32
          minimum: 0
        words:
          type: array
          items:
            $ref: '#/components/schemas/Word'
    Translation:
      type: object
      description: What could be checked of a cue's translation.
      required:
      - from
      properties:
        faults:
          type: array
          items:
            $ref: '#/components/schemas/TranslationFault'
          description: The checks that its sentence still failed after a second try.
        from:
          type: string
          description: The language that was spoken.
    TranslationFault:
      type: string
      enum:
      - number
      - name
      - term
      - negation
      - length
      - untranslated
    TtmlDialect:
      type: string
      enum:
      - ebu-tt-d
      - francetv
      - imsc
    UploadSubmission:
      type: object
      required:
      - media
      properties:
        asr_model:
          type:
          - string
          - 'null'
          description: cascade (default), ensemble, parakeet, large-v3-turbo, small, base, tiny, a checkpoint's hub id or folder, or two models joined by +; over HTTP, only what the operator has configured
          default: null
        audio_channels:
          type:
          - array
          - 'null'
          items:
            type: integer
            format: int32
            minimum: 0
          description: Zero-based channels to mix, such as 0,1; chosen from the file unless given
          default: null
        audio_track:
          type:
          - integer
          - 'null'
          format: int32
          description: Zero-based, among the audio tracks; chosen from the file unless given
          default: null
          minimum: 0
        callback_url:
          type:
          - string
          - 'null'
          description: Where the TTML, or the problem document, is posted when the job ends.
          default: null
        caption_model:
          type:
          - string
          - 'null'
          description: A caption model's folder, or rules for the thesis's baseline; over HTTP, only what the operator has configured
          default: null
        condense:
          oneOf:
          - $ref: '#/components/schemas/Condense'
            description: What may be left out; standard by default
          - type: 'null'
          default: null
        conform:
          type:
          - boolean
          - 'null'
          description: Move `subtitles` onto the speech. In a recaption, those that the parent came with.
          default: null
        deliver:
          oneOf:
          - $ref: '#/components/schemas/Deliver'
          - type: 'null'
          default: null
        episode:
          type:
          - string
          - 'null'
          description: The episode's title or number, for STL's header and TTML's metadata
          default: null
        external_id:
          type:
          - string
          - 'null'
          description: Your own name for the programme. It comes back in the `Cartouche-External-Id` header.
          default: null
          maxLength: 255
        frame_rate:
          oneOf:
          - $ref: '#/components/schemas/FrameRate'
            description: Such as 25 or 30000/1001; from the file unless given
          - type: 'null'
          default: null
        genre:
          type:
          - string
          - 'null'
          description: |-
            journal, politique, magazine, documentaire, fiction, jeu, dessin-anime, vulgarisation, sport, or one of the
            operator's own
          default: null
        language:
          type:
          - string
          - 'null'
          description: 'The language spoken: fr (default), any Whisper language code, or auto'
          default: null
        media:
          type: string
          format: binary
        picture:
          type:
          - boolean
          - 'null'
          description: Whether to clear the text in the picture and colour voices that are off screen; true unless shots is false
          default: null
        priority:
          type:
          - integer
          - 'null'
          format: int32
          description: Higher first; 0 by default.
          default: null
          maximum: 1000000
          minimum: -1000000
        profile:
          type:
          - string
          - 'null'
          description: csa (default), arte, netflix-fr, ted, or one of the operator's own
          default: null
        publisher:
          type:
          - string
          - 'null'
          description: The publisher of the subtitles, for STL's header and TTML's metadata
          default: null
        reading_speed:
          type:
          - number
          - 'null'
          format: double
          description: Characters a second; overrides the genre and the profile
          default: null
          maximum: 100
          minimum: 1
        reference:
          type:
          - string
          - 'null'
          description: 'The programme''s professional subtitles, to make training pairs of: a file in a form, or its text in JSON.'
          default: null
        reference_url:
          type:
          - string
          - 'null'
          description: Where to fetch them instead, by HTTP or HTTPS.
          default: null
        script:
          type:
          - string
          - 'null'
          description: The programme's script, or an earlier subtitle file
          default: null
        series:
          type:
          - string
          - 'null'
          description: The series that the programme is part of; the dashboard offers the names corrected in its earlier programmes
          default: null
          maxLength: 200
        shots:
          type:
          - boolean
          - 'null'
          description: Whether to look for shot changes; true by default for stock video
          default: null
        speakers:
          oneOf:
          - $ref: '#/components/schemas/Speakers'
            description: 'A name and a colour for each speaker, as JSON: {"S1": {"name": "A. Martin", "colour": "cyan"}}'
          - type: 'null'
          default: null
        split:
          oneOf:
          - $ref: '#/components/schemas/Split'
          - type: 'null'
          default: null
        start_timecode:
          oneOf:
          - $ref: '#/components/schemas/Timecode'
            description: The timecode of the first picture, such as 10:00:00:00; from the file unless given
          - type: 'null'
          default: null
        strategy:
          oneOf:
          - $ref: '#/components/schemas/Strategy'
            description: Prepared ahead (stock) or as for a live programme (direct); the genre gives the default
          - type: 'null'
          default: null
        subtitle_language:
          type:
          - string
          - 'null'
          description: The language to translate into, such as fr or en; the programme's by default
          default: null
        subtitles:
          type:
          - string
          - 'null'
          description: 'Existing subtitles to check against the speech, in place of making new ones: a file in a form, or its text in JSON.'
          default: null
        terms:
          type:
          - string
          - 'null'
          description: Terms and the translations that they must have, in two columns, as CSV
          default: null
        title:
          type:
          - string
          - 'null'
          description: The uploaded file's name by default.
          default: null
          maxLength: 500
        translate:
          type:
          - boolean
          - 'null'
          description: Translate the speech that is not in the subtitles' language, through the operator's language model
          default: null
        ttml_dialect:
          oneOf:
          - $ref: '#/components/schemas/TtmlDialect'
            description: The kind of TTML to write; the profile gives the default
          - type: 'null'
          default: null
        vocabulary:
          type:
          - string
          - 'null'
          description: Names to spell right, one a line
          default: null
      additionalProperties: false
    UrlSubmission:
      type: object
      required:
      - media_url
      properties:
        asr_model:
          type:
          - string
          - 'null'
          description: cascade (default), ensemble, parakeet, large-v3-turbo, small, base, tiny, a checkpoint's hub id or folder, or two models joined by +; over HTTP, only what the operator has configured
          default: null
        audio_channels:
          type:
          - array
          - 'null'
          items:
            type: integer
            format: int32
            minimum: 0
          description: Zero-based channels to mix, such as 0,1; chosen from the file unless given
          default: null
        audio_track:
          type:
          - integer
          - 'null'
          format: int32
          description: Zero-based, among the audio tracks; chosen from the file unless given
          default: null
          minimum: 0
        callback_url:
          type:
          - string
          - 'null'
          description: Where the TTML, or the problem document, is posted when the job ends.
          default: null
        caption_model:
          type:
          - string
          - 'null'
          description: A caption model's folder, or rules for the thesis's baseline; over HTTP, only what the operator has configured
          default: null
        condense:
          oneOf:
          - $ref: '#/components/schemas/Condense'
            description: What may be left out; standard by default
          - type: 'null'
          default: null
        conform:
          type:
          - boolean
          - 'null'
          description: Move `subtitles` onto the speech. In a recaption, those that the parent came with.
          default: null
        deliver:
          oneOf:
          - $ref: '#/components/schemas/Deliver'
          - type: 'null'
          default: null
        episode:
          type:
          - string
          - 'null'
          description: The episode's title or number, for STL's header and TTML's metadata
          default: null
        external_id:
          type:
          - string
          - 'null'
          description: Your own name for the programme. It comes back in the `Cartouche-External-Id` header.
          default: null
          maxLength: 255
        frame_rate:
          oneOf:
          - $ref: '#/components/schemas/FrameRate'
            description: Such as 25 or 30000/1001; from the file unless given
          - type: 'null'
          default: null
        genre:
          type:
          - string
          - 'null'
          description: |-
            journal, politique, magazine, documentaire, fiction, jeu, dessin-anime, vulgarisation, sport, or one of the
            operator's own
          default: null
        language:
          type:
          - string
          - 'null'
          description: 'The language spoken: fr (default), any Whisper language code, or auto'
          default: null
        live:
          type:
          - boolean
          - 'null'
          description: '`media_url` is a live stream: an HLS playlist, or an endless answer. docs/live.md describes live jobs.'
          default: null
        media_url:
          type: string
          format: uri
        picture:
          type:
          - boolean
          - 'null'
          description: Whether to clear the text in the picture and colour voices that are off screen; true unless shots is false
          default: null
        priority:
          type:
          - integer
          - 'null'
          format: int32
          description: Higher first; 0 by default.
          default: null
          maximum: 1000000
          minimum: -1000000
        profile:
          type:
          - string
          - 'null'
          description: csa (default), arte, netflix-fr, ted, or one of the operator's own
          default: null
        publisher:
          type:
          - string
          - 'null'
          description: The publisher of the subtitles, for STL's header and TTML's metadata
          default: null
        reading_speed:
          type:
          - number
          - 'null'
          format: double
          description: Characters a second; overrides the genre and the profile
          default: null
          maximum: 100
          minimum: 1
        reference:
          type:
          - string
          - 'null'
          description: 'The programme''s professional subtitles, to make training pairs of: a file in a form, or its text in JSON.'
          default: null
        reference_url:
          type:
          - string
          - 'null'
          description: Where to fetch them instead, by HTTP or HTTPS.
          default: null
        script:
          type:
          - string
          - 'null'
          description: The programme's script, or an earlier subtitle file
          default: null
        series:
          type:
          - string
          - 'null'
          description: The series that the programme is part of; the dashboard offers the names corrected in its earlier programmes
          default: null
          maxLength: 200
        shots:
          type:
          - boolean
          - 'null'
          description: Whether to look for shot changes; true by default for stock video
          default: null
        speakers:
          oneOf:
          - $ref: '#/components/schemas/Speakers'
            description: 'A name and a colour for each speaker, as JSON: {"S1": {"name": "A. Martin", "colour": "cyan"}}'
          - type: 'null'
          default: null
        split:
          oneOf:
          - $ref: '#/components/schemas/Split'
          - type: 'null'
          default: null
        start_timecode:
          oneOf:
          - $ref: '#/components/schemas/Timecode'
            description: The timecode of the first picture, such as 10:00:00:00; from the file unless given
          - type: 'null'
          default: null
        strategy:
          oneOf:
          - $ref: '#/components/schemas/Strategy'
            description: Prepared ahead (stock) or as for a live programme (direct); the genre gives the default
          - type: 'null'
          default: null
        subtitle_language:
          type:
          - string
          - 'null'
          description: The language to translate into, such as fr or en; the programme's by default
          default: null
        subtitles:
          type:
          - string
          - 'null'
          description: 'Existing subtitles to check against the speech, in place of making new ones: a file in a form, or its text in JSON.'
          default: null
        terms:
          type:
          - string
          - 'null'
          description: Terms and the translations that they must have, in two columns, as CSV
          default: null
        title:
          type:
          - string
          - 'null'
          description: The uploaded file's name by default.
          default: null
          maxLength: 500
        translate:
          type:
          - boolean
          - 'null'
          description: Translate the speech that is not in the subtitles' language, through the operator's language model
          default: null
        ttml_dialect:
          oneOf:
          - $ref: '#/components/schemas/TtmlDialect'
            description: The kind of TTML to write; the profile gives the default
          - type: 'null'
          default: null
        vocabulary:
          type:
          - string
          - 'null'
          description: Names to spell right, one a line
          default: null
      additionalProperties: false
    Word:
      type: object
      description: 'A word with its punctuation: the text between two breaking spaces.'
      required:
      - text
      - start
      - end
      properties:
        alternative:
          type:
          - string
          - 'null'
          description: |-
            What the other recogniser heard here, where the two disagree. Neighbouring words that have this field make
            one disagreement: its other reading is their non-empty values joined by spaces, and may be no word at all.
        confidence:
          type:
          - number
          - 'null'
          format: float
          description: The recogniser's probability for the word, from 0 to 1.
        end:
          $ref: '#/components/schemas/Time'
        language:
          type:
          - string
          - 'null'
          description: Set where the word is not in the Transcript's language.
        retries:
          type:
          - integer
          - 'null'
          format: int32
          description: How many times the recogniser had to decode this passage again.
          minimum: 0
        speaker:
          type:
          - string
          - 'null'
        start:
          $ref: '#/components/schemas/Time'
        style:
          oneOf:
          - $ref: '#/components/schemas/Style'
            description: How the word is to be shown, where it comes from a subtitle file.
          - type: 'null'
        text:
          type: string
  securitySchemes:
    key:
      type: http
      scheme: bearer
