SET client_encoding = 'UTF8';
SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.add_up_spending() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF OLD.micros > 0 THEN
        UPDATE spending SET micros = micros - OLD.micros
        WHERE project = OLD.project AND hour = date_trunc('hour', OLD.at, 'UTC');
    END IF;
    IF NEW.micros > 0 THEN
        INSERT INTO spending VALUES (NEW.project, date_trunc('hour', NEW.at, 'UTC'), NEW.micros)
        ON CONFLICT (project, hour) DO UPDATE SET micros = spending.micros + NEW.micros;
    END IF;
    RETURN NULL;
END
$$;
CREATE FUNCTION public.refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION '%', TG_ARGV[0];
END
$$;
CREATE TABLE public.agents (
    id bigint NOT NULL,
    project uuid NOT NULL,
    name text NOT NULL,
    module text NOT NULL,
    ordinal integer NOT NULL,
    by_hand boolean NOT NULL,
    surplus boolean DEFAULT false NOT NULL,
    max_consecutive_blocked integer,
    max_gate_corrections integer,
    task_budget_micros bigint,
    state text DEFAULT 'idle'::text NOT NULL,
    task bigint,
    attempt uuid,
    looking boolean DEFAULT true,
    held_back text,
    reason text,
    paused_until timestamp with time zone,
    consecutive_blocked integer DEFAULT 0 NOT NULL,
    outage_since timestamp with time zone,
    noop_due boolean DEFAULT true NOT NULL,
    CONSTRAINT agents_check CHECK (((state = ANY (ARRAY['working'::text, 'awaiting_gate'::text])) = (task IS NOT NULL))),
    CONSTRAINT agents_check1 CHECK (((task IS NULL) = (attempt IS NULL))),
    CONSTRAINT agents_check2 CHECK (((state = 'idle'::text) = (looking IS NOT NULL))),
    CONSTRAINT agents_check3 CHECK (((state = 'idle'::text) OR (held_back IS NULL))),
    CONSTRAINT agents_check4 CHECK (((state = ANY (ARRAY['idle_tripped'::text, 'paused'::text])) = (reason IS NOT NULL))),
    CONSTRAINT agents_check5 CHECK (((state = 'paused'::text) = (paused_until IS NOT NULL))),
    CONSTRAINT agents_consecutive_blocked_check CHECK ((consecutive_blocked >= 0)),
    CONSTRAINT agents_held_back_check CHECK ((held_back = ANY (ARRAY['until'::text, 'budget'::text, 'reserved'::text]))),
    CONSTRAINT agents_state_check CHECK ((state = ANY (ARRAY['idle'::text, 'working'::text, 'awaiting_gate'::text, 'idle_tripped'::text, 'paused'::text])))
);
ALTER TABLE public.agents ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.agents_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.approvals (
    id bigint NOT NULL,
    project uuid NOT NULL,
    task bigint NOT NULL,
    commit text NOT NULL,
    status text DEFAULT 'waiting'::text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT approvals_status_check CHECK ((status = ANY (ARRAY['waiting'::text, 'approved'::text, 'denied'::text, 'withdrawn'::text])))
);
ALTER TABLE public.approvals ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.approvals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.attempts (
    id uuid NOT NULL,
    task bigint NOT NULL,
    agent text NOT NULL,
    reserved_micros bigint,
    partial boolean NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    ended_at timestamp with time zone,
    outcome text,
    reason text,
    counts boolean,
    CONSTRAINT attempts_check CHECK ((num_nulls(ended_at, outcome, reason, counts) = ANY (ARRAY[0, 4]))),
    CONSTRAINT attempts_outcome_check CHECK ((outcome = ANY (ARRAY['done'::text, 'approved'::text, 'blocked'::text, 'cancelled'::text, 'released'::text])))
);
CREATE TABLE public.baselines (
    project uuid NOT NULL,
    key text NOT NULL,
    value bytea NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.bundles (
    project uuid NOT NULL,
    commit text NOT NULL,
    prerequisite text NOT NULL,
    data bytea NOT NULL,
    patch bytea
);
CREATE TABLE public.costs (
    id uuid NOT NULL,
    project uuid NOT NULL,
    task bigint NOT NULL,
    attempt uuid,
    micros bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT costs_micros_check CHECK ((micros >= 0))
);
CREATE TABLE public.dependencies (
    task bigint NOT NULL,
    after bigint NOT NULL
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    project uuid NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    type text NOT NULL,
    actor text NOT NULL,
    agent text,
    task text,
    data jsonb NOT NULL
);
ALTER TABLE public.events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.landings (
    project uuid NOT NULL,
    landing jsonb NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.leases (
    kind text NOT NULL,
    project uuid NOT NULL,
    subject bigint NOT NULL,
    token uuid NOT NULL,
    host text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT leases_kind_check CHECK ((kind = ANY (ARRAY['round'::text, 'review'::text, 'landing'::text])))
);
CREATE TABLE public.logs (
    id bigint NOT NULL,
    task bigint NOT NULL,
    round integer NOT NULL,
    writer uuid NOT NULL,
    part integer NOT NULL,
    text text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.logs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.logs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.migrations (
    name text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.notifications (
    id bigint NOT NULL,
    project uuid NOT NULL,
    url text NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    tries integer DEFAULT 0 NOT NULL,
    failed boolean DEFAULT false NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.notifications ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.notifications_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    uid uuid DEFAULT gen_random_uuid() NOT NULL,
    project text NOT NULL,
    kind text NOT NULL,
    agent text,
    module text,
    task text,
    event bigint,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
ALTER TABLE public.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.projects (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL,
    remote text NOT NULL,
    layers jsonb NOT NULL,
    default_branch text,
    paused text,
    gate_faults integer DEFAULT 0 NOT NULL,
    landing_waits text,
    warnings text[] DEFAULT '{}'::text[] NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    aliases text[] DEFAULT '{}'::text[] NOT NULL,
    forge_due timestamp with time zone,
    forge_away_since timestamp with time zone
);
CREATE TABLE public.pulls (
    task bigint NOT NULL,
    project uuid NOT NULL,
    "position" bigint NOT NULL,
    branch text NOT NULL,
    state text NOT NULL,
    marker uuid NOT NULL,
    number bigint,
    url text,
    also_after bigint[] NOT NULL,
    revision jsonb,
    pushing jsonb,
    inside jsonb,
    merged_head text,
    pushed_at timestamp with time zone,
    fits_base text,
    shown text,
    heard text[] NOT NULL,
    must_change boolean NOT NULL,
    unsettled boolean NOT NULL,
    problem text,
    CONSTRAINT pulls_check CHECK (((number IS NULL) = (url IS NULL))),
    CONSTRAINT pulls_state_check CHECK ((state = ANY (ARRAY['open'::text, 'closed'::text, 'merged'::text])))
);
ALTER TABLE public.pulls ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.pulls_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.requests (
    id bigint NOT NULL,
    project uuid NOT NULL,
    kind text NOT NULL,
    arguments jsonb NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    message text,
    warnings text[] DEFAULT '{}'::text[] NOT NULL,
    commit text,
    at timestamp with time zone DEFAULT now() NOT NULL,
    url text,
    CONSTRAINT requests_kind_check CHECK ((kind = ANY (ARRAY['check'::text, 'sync'::text, 'merge'::text, 'revert'::text]))),
    CONSTRAINT requests_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'done'::text, 'failed'::text])))
);
ALTER TABLE public.requests ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.requests_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.rounds (
    id uuid NOT NULL,
    attempt uuid NOT NULL,
    task bigint NOT NULL,
    number integer NOT NULL,
    host text NOT NULL,
    worktree text NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    ended_at timestamp with time zone,
    ending text,
    commit text
);
CREATE TABLE public.set_aside (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    subject text NOT NULL,
    body text NOT NULL,
    reason text NOT NULL
);
ALTER TABLE public.set_aside ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.set_aside_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.sign_ins (
    digest bytea NOT NULL,
    kind text NOT NULL,
    token bigint,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT sign_ins_kind_check CHECK ((kind = ANY (ARRAY['code'::text, 'session'::text])))
);
CREATE TABLE public.spending (
    project uuid NOT NULL,
    hour timestamp with time zone NOT NULL,
    micros numeric NOT NULL
);
CREATE TABLE public.stories (
    id bigint NOT NULL,
    project uuid NOT NULL,
    key text NOT NULL,
    title text NOT NULL,
    description text NOT NULL,
    ready boolean NOT NULL,
    promoted boolean DEFAULT false NOT NULL,
    source text,
    file_key text
);
ALTER TABLE public.stories ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.stories_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.targets (
    project uuid NOT NULL,
    name text NOT NULL,
    built_on text NOT NULL,
    tip text NOT NULL
);
CREATE TABLE public.tasks (
    id bigint NOT NULL,
    project uuid NOT NULL,
    key text NOT NULL,
    title text NOT NULL,
    description text NOT NULL,
    module text NOT NULL,
    story bigint,
    priority smallint NOT NULL,
    "position" bigint NOT NULL,
    check_command text,
    allow text[] NOT NULL,
    source text,
    file_key text,
    digest text,
    place text DEFAULT ''::text NOT NULL,
    file_description text,
    ready boolean NOT NULL,
    status text DEFAULT 'todo'::text NOT NULL,
    agent text,
    attempt uuid,
    stage text,
    block_origin text,
    block_reason text,
    question boolean DEFAULT false NOT NULL,
    rounds integer DEFAULT 0 NOT NULL,
    corrections integer DEFAULT 0 NOT NULL,
    conflicts integer DEFAULT 0 NOT NULL,
    interruptions integer DEFAULT 0 NOT NULL,
    work_base text,
    work_commit text,
    unsaved_round integer,
    feedback text,
    note text,
    budget_micros bigint,
    landed text,
    left_file boolean DEFAULT false NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    published boolean DEFAULT false NOT NULL,
    untold boolean DEFAULT false NOT NULL,
    CONSTRAINT tasks_block_origin_check CHECK ((block_origin = ANY (ARRAY['code'::text, 'model'::text, 'policy'::text, 'infra'::text]))),
    CONSTRAINT tasks_check CHECK (((agent IS NULL) = (attempt IS NULL))),
    CONSTRAINT tasks_check1 CHECK (((status <> 'in_progress'::text) OR (attempt IS NOT NULL))),
    CONSTRAINT tasks_check2 CHECK (((status = ANY (ARRAY['in_progress'::text, 'in_review'::text])) OR (attempt IS NULL))),
    CONSTRAINT tasks_check3 CHECK (((status = 'in_review'::text) = (stage IS NOT NULL))),
    CONSTRAINT tasks_check4 CHECK (((status = 'blocked'::text) = (block_origin IS NOT NULL))),
    CONSTRAINT tasks_check5 CHECK (((status = 'blocked'::text) = (block_reason IS NOT NULL))),
    CONSTRAINT tasks_check6 CHECK (((status = 'done'::text) = (landed IS NOT NULL))),
    CONSTRAINT tasks_check7 CHECK (((work_base IS NULL) = (work_commit IS NULL))),
    CONSTRAINT tasks_check8 CHECK (((status <> ALL (ARRAY['in_review'::text, 'approved'::text])) OR (work_commit IS NOT NULL))),
    CONSTRAINT tasks_stage_check CHECK ((stage = ANY (ARRAY['review'::text, 'queued'::text, 'landing'::text]))),
    CONSTRAINT tasks_status_check CHECK ((status = ANY (ARRAY['todo'::text, 'in_progress'::text, 'in_review'::text, 'approved'::text, 'done'::text, 'blocked'::text, 'cancelled'::text, 'reverted'::text])))
);
ALTER TABLE public.tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.tokens (
    id bigint NOT NULL,
    name text NOT NULL,
    digest bytea NOT NULL,
    read_only boolean NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.verdicts (
    id bigint NOT NULL,
    task bigint NOT NULL,
    round integer NOT NULL,
    commit text NOT NULL,
    passed boolean NOT NULL,
    results jsonb NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.verdicts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.verdicts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
COPY public.agents (id, project, name, module, ordinal, by_hand, surplus, max_consecutive_blocked, max_gate_corrections, task_budget_micros, state, task, attempt, looking, held_back, reason, paused_until, consecutive_blocked, outage_since, noop_due) FROM stdin;
2	e5aba46e-c15a-4bf0-b33c-091b66956c30	dev-søk	søk	1	f	f	3	2	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
3	fade5171-cc01-4c8c-8b75-a48b1f141fb9	dev-main	main	1	f	f	3	3	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
1	e5aba46e-c15a-4bf0-b33c-091b66956c30	dev-main	main	1	f	f	3	2	5000000	awaiting_gate	9	2b462c1d-3ea6-4570-914c-8c7564fb177a	\N	\N	\N	\N	0	\N	t
\.
COPY public.approvals (id, project, task, commit, status, at) FROM stdin;
1	e5aba46e-c15a-4bf0-b33c-091b66956c30	7	51c95b6c2ebe6abe7fe949046c4382ba4eef7bec	waiting	2026-12-26 11:37:39.34299+00
\.
COPY public.attempts (id, task, agent, reserved_micros, partial, started_at, ended_at, outcome, reason, counts) FROM stdin;
727801ce-db6b-4946-b31b-cab83c2a50ee	3	dev-søk	5000000	f	2026-12-26 11:37:35.862635+00	2026-12-26 11:37:36.427857+00	blocked	By date, or by score?	f
686b6e2b-d28d-4ab2-9774-ab32924b32cb	1	dev-main	5000000	f	2026-12-26 11:37:35.81077+00	2026-12-26 11:37:37.708099+00	done		f
e23080a1-e569-4414-886c-0986a2cc250f	2	dev-main	5000000	f	2026-12-26 11:37:37.736554+00	2026-12-26 11:37:38.024051+00	blocked	The coder exited with status 1: Stuck.	t
b09b3d8b-e58a-45ba-8cb4-d2263f8163a3	7	dev-main	5000000	f	2026-12-26 11:37:38.402082+00	2026-12-26 11:37:39.34299+00	approved		f
98cbaa9c-05a5-4468-b1bb-3658245a845d	8	dev-main	5000000	f	2026-12-26 11:37:40.134842+00	2026-12-26 11:37:42.803363+00	approved		f
2b462c1d-3ea6-4570-914c-8c7564fb177a	9	dev-main	5000000	f	2026-12-26 11:37:43.718026+00	\N	\N	\N	\N
\.
COPY public.baselines (project, key, value, at) FROM stdin;
e5aba46e-c15a-4bf0-b33c-091b66956c30	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-d3939d7e812a27b6	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 11:37:37.400906+00
e5aba46e-c15a-4bf0-b33c-091b66956c30	e8ecf5339ad0f903aa379ce0248957128a34928b-d3939d7e812a27b6	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 11:37:37.410888+00
e5aba46e-c15a-4bf0-b33c-091b66956c30	9683c2d39154cf20d2dcf26501d9d135cf2f86ef-d3939d7e812a27b6	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 11:37:39.306396+00
fade5171-cc01-4c8c-8b75-a48b1f141fb9	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-027a8e9d5088fca1	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 11:37:42.070238+00
fade5171-cc01-4c8c-8b75-a48b1f141fb9	f298c7c0846b56e26aba8493b861bf8b0880efa9-027a8e9d5088fca1	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 11:37:42.07473+00
\.
COPY public.bundles (project, commit, prerequisite, data, patch) FROM stdin;
e5aba46e-c15a-4bf0-b33c-091b66956c30	b0da407f3693cc8fc18b3bea23be2a1df17ed716	e800bbaae2d99a1876fb370f1e79a401b2cddb58	\\x23207632206769742062756e646c650a2d653830306262616165326439396131383736666233373066316537396134303162326364646235380a6230646134303766333639336363386663313862336265613233626532613164663137656437313620484541440a0a5041434b00000002000000049310789c958e4b6a04310c05f73e85f6a141fec972082167c866d6b22d33617ac6c1e326d74f434e90b7aa4515bc3555214b154fa9fa4e8c3124229fb835ed569143ce8e4294d0c47ccbd4c70265c45244d4b59cc572a25e7cc2534f5902dae26a6b25b291635dc7848bdcb41f3bbcfdfcc1c73eaaecd7f15cef605366c71123c10b9e3375dcef5f6be93f337319f306cf015da6319fe378b457704498cfb39b458a5bd0c29bf46237a41e630add4b56f30b69f84c16af06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e52620ac3b3b98f666fba78cdd9bb5b735d79d48d434f7a8227a2282aa92861b87147e9a2b2fafe96ec396b452bb8a2f72cfd55f40f00a0fc2f4c30789c03000000000136789c2b482c2a4ee5020008800226fc496853bc4867725ece8e2215115443876654dd	\\x64696666202d2d67697420612f70617273652e62616420622f70617273652e6261640a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e653639646532390a64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
e5aba46e-c15a-4bf0-b33c-091b66956c30	ca3ff62484c006ef6a7234119b3f96f5aa282460	e800bbaae2d99a1876fb370f1e79a401b2cddb58	\\x23207632206769742062756e646c650a2d653830306262616165326439396131383736666233373066316537396134303162326364646235380a6361336666363234383463303036656636613732333431313962336639366635616132383234363020484541440a0a5041434b00000002000000039310789c95cb4d6a03310c40e1bd4fe17d19907f64cba5949e219bac25cb262593b8381e72fd067a82bed5db7c6bb666734de8a966875d226aa821680bbe6a402cce7b71b18282333f3cdb7dd9460022cccd6b29ec28a72e2143772d178ee0e44555900c1feb32a63df3b5f563b71fcfbff9da47e5fd321eebd3ba5cc8130226fb06af4c1db7dbf75aed9fcc9cc7bcdac7b09da731a771dcf5dd9287c298d21639e11623844d14ea46a2120a4597b49b5f4cba4c1ea904789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445151625eb65e494509836de7aeb696fe08c90659d725bb4eaf56563216280400d5291baa35789c2b4acccbe6020005ed01b78dedf8556cba3f52e73f1ebe57d3146d1bcfdcdf	\\x64696666202d2d67697420612f72616e6b2e74787420622f72616e6b2e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e336438396261380a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72616e6b2e7478740a4040202d302c30202b312040400a2b72616e6b0a
e5aba46e-c15a-4bf0-b33c-091b66956c30	7f869357a9393fc9dbada3b6f4043e75ef850709	e800bbaae2d99a1876fb370f1e79a401b2cddb58	\\x23207632206769742062756e646c650a2d653830306262616165326439396131383736666233373066316537396134303162326364646235380a3766383639333537613933393366633964626164613362366634303433653735656638353037303920484541440a0a5041434b00000002000000039310789c958b4d8a02311046f73945f64343e5cf540d229e6136ae2ba90a8aad9198c6eb4fc39c60bed57bf0be3954ada2d6964220166804813964aa0a3e22a5ec3c7288e4b198170f7dcebd07288559bd10b1c37c682564684e337104577c1529090d6ff3da87bdf05ddbb6dae3e70fce6bafbc5efb7b9eaccb841e13a46cbf609fa9fdf1b8cda9ffbc994b1f77fbeeb6f130e6a76f4ff9b6242e6253595c0d6d8910ca82a5ee9a5494a5aaa037bf91e94dbcaa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee502000880022605f7bff758d19261141df39acb5a6cfe5a85b391	\\x64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
e5aba46e-c15a-4bf0-b33c-091b66956c30	2fde8c10af6a8283c39c0fce0fb43f0920c71c8b	e800bbaae2d99a1876fb370f1e79a401b2cddb58	\\x23207632206769742062756e646c650a2d653830306262616165326439396131383736666233373066316537396134303162326364646235380a3266646538633130616636613832383363333963306663653066623433663039323063373163386220484541440a0a5041434b0000000200000003940f789c958c310e022110457b4e31bd31196011c618e3112c4cac0776c81a5751968df1f66af402beea17efbf56454082a4ecac25ee31135a66eb29099a2e90f3da04b61d9910d58dab5cdbdb478c91594c4fc43af8558ed663d6e2893bd4d1a4be8f2e289edb502a1cf92c791e61f3f88edd58128f4399da16b4a7608243e761816f542a97cba935f9f3a6f65c27813608dc67a94f28d7244afd1acb034fe735dc3e8e7a0147b44b44aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee502000880022610c61a946c269d3c8ebf2ecc8c3a68853adb6090	\N
e5aba46e-c15a-4bf0-b33c-091b66956c30	6744977ea53a00992f5f2d4371739c4e2d6b1cbb	2fde8c10af6a8283c39c0fce0fb43f0920c71c8b	\\x23207632206769742062756e646c650a2d326664653863313061663661383238336333396330666365306662343366303932306337316338620a3637343439373765613533613030393932663566326434333731373339633465326436623163626220484541440a0a5041434b00000002000000039310789c958c3b6a433110007b9d427d78b0d2ea1b42c819dcb85ead7671f0b315643d7cfd1872824c35cdcc9a2256a4a3e6242950e88db415724a1105bb07a9caada6c2d0cc0f4db92febb54b6107a4898a2fc858199405b40554a81e383b2ecdd0b12e63da335d458fdd7e3cffe46b1f4cfb653cd6a775b9be161162b66ff0c2f0b8ddbed7927f66e63ce6d53e86559ac69cc671efef5643cf8e8a6e894bde823adc0a56dd2246eda9660fb19b5ffefd4dfeaf06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445172627246aa5e49450943c6a74f6679e79e996fac668c9e6b95bee195f2cdad5045058945c5104537ee285d5456dfdf923d67ad680557f49ea5bf8afe01006b0b2e4235789ccb48cc49e3020005ab01a66986a2344a3df0d7c89e175364a934824eb510fd	\\x64696666202d2d67697420612f63616368652e74787420622f63616368652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e363866326632330a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f63616368652e7478740a4040202d302c30202b312040400a2b68616c660a
e5aba46e-c15a-4bf0-b33c-091b66956c30	51c95b6c2ebe6abe7fe949046c4382ba4eef7bec	2fde8c10af6a8283c39c0fce0fb43f0920c71c8b	\\x23207632206769742062756e646c650a2d326664653863313061663661383238336333396330666365306662343366303932306337316338620a3531633935623663326562653661626537666539343930343663343338326261346565663762656320484541440a0a5041434b00000002000000039310789c958c410ec2201045f79c62f6a6c930140ac618cfe0a66b3a30a9b18a411aaf2f8927f06ffe7f8bf75bcd1982f3862999a0edc8429828f57216750a491bdb41bccba25eb1e6670392943d6b8ce2a2a7ee9ac0289c5196d10806429e34fb45c5bdada5c21cef59f60d4e9fdfb86c85e3b696773b839e42bfb0683d1cb04771793c6eade53f3535977a8777018955a96bd99fe9086c8d1f25c8408ecc3012f961111d86099128698932a1fa02b68c4c68a007789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f504545a97989b910554bdeccf8f4a8e1abd1efb260f3db1c657b7345227200a6a82ed337789c2b4acd4bcc4de502000b480283df21ab8100827662e487c12f419abbd2b7dd42f5	\\x64696666202d2d67697420612f72656e616d652e74787420622f72656e616d652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e613465633938660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72656e616d652e7478740a4040202d302c30202b312040400a2b72656e616d650a
fade5171-cc01-4c8c-8b75-a48b1f141fb9	feb21e63c6416a750de58674874fcd4d491daeec	2a2eb4cf3e946313dcb1a51e0239672a047bab37	\\x23207632206769742062756e646c650a2d326132656234636633653934363331336463623161353165303233393637326130343762616233370a6665623231653633633634313661373530646535383637343837346663643464343931646165656320484541440a0a5041434b00000002000000039310789c95cb418e02211040d13da7603fe9040a288a89319e6136aeabe8221a5b3148c7ebcf247302ffea6dfe1caab641a19aaba3889250015998620942e8a5913822a78d8b79f2d0c7b4c0a0126b0b5a22061fd62a9e935707a1600676310b4bc886f779e9c39ef9a66ddfece1fd8fd3d62b6f97fe9a47eb7321a0e4d0db2ff797a9fd7ebfcea91f6ee6dcc7cdbeba6d3c8cf9e9fb63fdb6ac982a495e3c455da203590a405990151433a7ba26f30b5dc14c62aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021d0ff834db13e5b76ae94298b5b50b3f3f2a763cb5	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
fade5171-cc01-4c8c-8b75-a48b1f141fb9	efc9cd912f3bddc81c0ccdcb5daa1ba5f7a55a7c	2a2eb4cf3e946313dcb1a51e0239672a047bab37	\\x23207632206769742062756e646c650a2d326132656234636633653934363331336463623161353165303233393637326130343762616233370a6566633963643931326633626464633831633063636463623564616131626135663761353561376320484541440a0a5041434b0000000200000003980e789c958b410ac2301000ef7945ee22249b34d98888079f2078de8d1b2a6d8db4297e5fc17ec0390d03d366115d20618ed9a00fdc0581404ce893630c960bb241345228a917cdf26c1a08847d2e4e920fceba7b664b9d15032e8508647c64621715adadafb3bed120651df5f1fd93f358338d7d5dda49db9810b03301f4ce7c51b94ed3a335f9735397aa6b29322bb57dfb2b2dc3618b1fabc54669aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021d42c520eeaddbdb4f467c63ca69790098bff553a7	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
e5aba46e-c15a-4bf0-b33c-091b66956c30	210babb1783b74e7fd57187e595e0f290a4a9374	2fde8c10af6a8283c39c0fce0fb43f0920c71c8b	\\x23207632206769742062756e646c650a2d326664653863313061663661383238336333396330666365306662343366303932306337316338620a3231306261626231373833623734653766643537313837653539356530663239306134613933373420484541440a0a5041434b00000002000000039310789c958c416a03310c00ef7e85ef6541966dadb694d237e492b32c5ba4641317c74bbedf405fd039cd65668ed67c2819d1b468c9155232ac60540aab05255c8d2d666656f723a3dda747ab8d3580180923478d9b8269032b291a6c08ba06e5e2e498973efc59aecd8edd7f3cffe46bef2afba53fe6a70febf65a64a0e8dfe085d37ebb7dcfd9fe99b9731f57ffe8de643877eac7bdbefbaa092a112e9cb6b8246975d98068818c9256241249ee17447d4cebae06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f5045c5f945256035ff734adf5a2e64b6dbfcb4394feaafd31a59ffe66a003b3a2d0a35789c2bce2f2ae10200064801d34dd3b8655e0a2172eee15a5f5b53654c40b929a5	\\x64696666202d2d67697420612f736f72742e74787420622f736f72742e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e666636633735650a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f736f72742e7478740a4040202d302c30202b312040400a2b736f72740a
\.
COPY public.costs (id, project, task, attempt, micros, at) FROM stdin;
26609800-1065-4eb8-afb1-06f5574f3a9e	e5aba46e-c15a-4bf0-b33c-091b66956c30	1	686b6e2b-d28d-4ab2-9774-ab32924b32cb	120000	2026-12-26 11:37:36.367613+00
9d148fed-1c3f-403b-8bcd-15edeadced82	e5aba46e-c15a-4bf0-b33c-091b66956c30	1	686b6e2b-d28d-4ab2-9774-ab32924b32cb	120000	2026-12-26 11:37:37.101416+00
\.
COPY public.dependencies (task, after) FROM stdin;
2	1
4	2
\.
COPY public.events (id, project, at, type, actor, agent, task, data) FROM stdin;
1	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.59512+00	task.created	user	\N	parse	{"by": "owner", "message": "Parse the query once"}
2	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.595292+00	task.created	user	\N	cache	{"by": "owner", "message": "Cache the parsed query"}
3	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.595305+00	task.created	user	\N	rank	{"by": "owner", "message": "Rank the results"}
4	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.595313+00	task.created	user	\N	describe	{"by": "owner", "message": "Describe the cache"}
5	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.595322+00	task.created	user	\N	colour	{"by": "owner", "message": "Search by colour"}
6	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.595329+00	task.created	user	\N	export	{"by": "owner", "message": "Export a page"}
7	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.778857+00	task.cancelled	user	\N	colour	{"by": "owner", "message": "Cancelled."}
8	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.798169+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
9	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.798194+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
10	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.798205+00	dev.started	user	dev-søk	\N	{"by": "owner", "message": "Works on the module søk."}
11	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.850591+00	task.claimed	engine	dev-main	parse	{"message": "Claimed by dev-main."}
12	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.850815+00	dev.working	engine	dev-main	parse	{"round": 1, "message": "Round 1 began."}
13	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.886285+00	task.claimed	engine	dev-søk	rank	{"message": "Claimed by dev-søk."}
14	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:35.886372+00	dev.working	engine	dev-søk	rank	{"round": 1, "message": "Round 1 began."}
15	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:36.418757+00	pr.opened	engine	dev-main	parse	{"round": 1, "commit": "b0da407f3693cc8fc18b3bea23be2a1df17ed716", "message": "Round 1 is submitted."}
16	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:36.419903+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 1, "commit": "b0da407f3693cc8fc18b3bea23be2a1df17ed716", "message": "Waiting for the gates."}
17	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:36.442834+00	task.blocked	engine	dev-søk	rank	{"origin": "model", "reason": "By date, or by score?", "message": "By date, or by score?"}
18	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:36.442863+00	task.question	engine	dev-søk	rank	{"message": "By date, or by score?", "question": "By date, or by score?"}
19	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:36.442874+00	dev.blocked	engine	dev-søk	rank	{"counts": false, "reason": "By date, or by score?", "message": "By date, or by score?", "consecutive_blocked": 0}
20	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:36.467245+00	dev.idle	engine	dev-søk	\N	{"message": "Nothing to claim.", "held_back": null}
21	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:36.72972+00	pr.gate_changed	gates	dev-main	parse	{"round": 1, "commit": "b0da407f3693cc8fc18b3bea23be2a1df17ed716", "result": "changes_requested", "message": "qa: `sh /srv/night/shop/control/check` failed\\n- `sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}
22	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:36.763077+00	dev.working	engine	dev-main	parse	{"round": 2, "message": "Round 2 began."}
23	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:37.109769+00	pr.opened	engine	dev-main	parse	{"round": 2, "commit": "7f869357a9393fc9dbada3b6f4043e75ef850709", "message": "Round 2 is submitted."}
24	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:37.109816+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 2, "commit": "7f869357a9393fc9dbada3b6f4043e75ef850709", "message": "Waiting for the gates."}
25	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:37.424337+00	pr.gate_changed	gates	dev-main	parse	{"round": 2, "commit": "7f869357a9393fc9dbada3b6f4043e75ef850709", "result": "approved", "message": "The gates passed."}
26	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:37.722972+00	task.done	gates	dev-main	parse	{"commit": "2fde8c10af6a8283c39c0fce0fb43f0920c71c8b", "message": "Landed as 2fde8c10af."}
27	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:37.756289+00	task.claimed	engine	dev-main	cache	{"message": "Claimed by dev-main."}
28	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:37.7564+00	dev.working	engine	dev-main	cache	{"round": 1, "message": "Round 1 began."}
29	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:38.051477+00	task.blocked	engine	dev-main	cache	{"origin": "code", "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck."}
30	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:38.051575+00	dev.blocked	engine	dev-main	cache	{"counts": true, "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck.", "consecutive_blocked": 1}
31	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:38.066014+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
32	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:38.316037+00	project.configured	user	\N	\N	{"by": "owner", "message": "Set autonomy.", "settings": ["autonomy"]}
33	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:38.382199+00	task.created	user	\N	rename	{"by": "owner", "message": "Do rename"}
34	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:38.454755+00	task.claimed	engine	dev-main	rename	{"message": "Claimed by dev-main."}
35	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:38.454855+00	dev.working	engine	dev-main	rename	{"round": 1, "message": "Round 1 began."}
36	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:38.868663+00	pr.opened	engine	dev-main	rename	{"round": 1, "commit": "51c95b6c2ebe6abe7fe949046c4382ba4eef7bec", "message": "Round 1 is submitted."}
37	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:38.868716+00	dev.awaiting_gate	engine	dev-main	rename	{"round": 1, "commit": "51c95b6c2ebe6abe7fe949046c4382ba4eef7bec", "message": "Waiting for the gates."}
38	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:39.370651+00	pr.gate_changed	gates	dev-main	rename	{"round": 1, "commit": "51c95b6c2ebe6abe7fe949046c4382ba4eef7bec", "result": "approved", "message": "The gates passed."}
39	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:39.370682+00	approval.requested	gates	dev-main	rename	{"commit": "51c95b6c2ebe6abe7fe949046c4382ba4eef7bec", "message": "It waits for approval."}
40	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:39.403191+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
41	fade5171-cc01-4c8c-8b75-a48b1f141fb9	2026-12-26 11:37:40.024797+00	task.created	user	\N	offer	{"by": "owner", "message": "Do offer"}
42	fade5171-cc01-4c8c-8b75-a48b1f141fb9	2026-12-26 11:37:40.075767+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
43	fade5171-cc01-4c8c-8b75-a48b1f141fb9	2026-12-26 11:37:40.075796+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
44	fade5171-cc01-4c8c-8b75-a48b1f141fb9	2026-12-26 11:37:40.172621+00	task.claimed	engine	dev-main	offer	{"message": "Claimed by dev-main."}
45	fade5171-cc01-4c8c-8b75-a48b1f141fb9	2026-12-26 11:37:40.172718+00	dev.working	engine	dev-main	offer	{"round": 1, "message": "Round 1 began."}
46	fade5171-cc01-4c8c-8b75-a48b1f141fb9	2026-12-26 11:37:41.348353+00	pr.opened	engine	dev-main	offer	{"round": 1, "commit": "feb21e63c6416a750de58674874fcd4d491daeec", "message": "Round 1 is submitted."}
52	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:43.709114+00	task.created	user	\N	sort	{"by": "owner", "message": "Do sort"}
47	fade5171-cc01-4c8c-8b75-a48b1f141fb9	2026-12-26 11:37:41.34841+00	dev.awaiting_gate	engine	dev-main	offer	{"round": 1, "commit": "feb21e63c6416a750de58674874fcd4d491daeec", "message": "Waiting for the gates."}
50	fade5171-cc01-4c8c-8b75-a48b1f141fb9	2026-12-26 11:37:42.85138+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
53	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:43.725488+00	task.claimed	engine	dev-main	sort	{"message": "Claimed by dev-main."}
54	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:43.725571+00	dev.working	engine	dev-main	sort	{"round": 1, "message": "Round 1 began."}
55	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:43.927644+00	pr.opened	engine	dev-main	sort	{"round": 1, "commit": "210babb1783b74e7fd57187e595e0f290a4a9374", "message": "Round 1 is submitted."}
56	e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:37:43.92768+00	dev.awaiting_gate	engine	dev-main	sort	{"round": 1, "commit": "210babb1783b74e7fd57187e595e0f290a4a9374", "message": "Waiting for the gates."}
48	fade5171-cc01-4c8c-8b75-a48b1f141fb9	2026-12-26 11:37:42.130408+00	pr.gate_changed	gates	dev-main	offer	{"round": 1, "commit": "feb21e63c6416a750de58674874fcd4d491daeec", "result": "approved", "message": "The gates passed."}
49	fade5171-cc01-4c8c-8b75-a48b1f141fb9	2026-12-26 11:37:42.834324+00	pr.pushed	gates	\N	offer	{"branch": "wakeful/task/offer", "commit": "efc9cd912f3bddc81c0ccdcb5daa1ba5f7a55a7c", "message": "Pushed to wakeful/task/offer."}
51	fade5171-cc01-4c8c-8b75-a48b1f141fb9	2026-12-26 11:37:43.055819+00	pr.published	gates	\N	offer	{"url": "http://forge.example/owner/project-1000/pull/1", "branch": "wakeful/task/offer", "number": 1, "message": "http://forge.example/owner/project-1000/pull/1"}
\.
COPY public.landings (project, landing, at) FROM stdin;
\.
COPY public.leases (kind, project, subject, token, host, expires_at) FROM stdin;
\.
COPY public.logs (id, task, round, writer, part, text, at) FROM stdin;
1	1	1	26609800-1065-4eb8-afb1-06f5574f3a9e	0	Parsed.\n	2026-12-26 11:37:36.367613+00
2	1	1	3eb48d43-cea1-4983-bfd8-570b4ce4afc4	0	$ sh /srv/night/shop/control/check\nFAILED: parse.bad exists\n	2026-12-26 11:37:36.690474+00
3	1	2	9d148fed-1c3f-403b-8bcd-15edeadced82	0	Parsed.\n	2026-12-26 11:37:37.101416+00
4	1	2	5390ac39-2401-441e-8167-314ff61dc853	0	$ sh /srv/night/shop/control/check\nTesting the target, to compare.\n	2026-12-26 11:37:37.416687+00
5	2	1	f4d71a8f-6c87-4f13-839f-535fd697205d	0	Stuck.\n	2026-12-26 11:37:38.024051+00
6	7	1	2215fe96-b1a7-40d1-98ed-b550ac068040	0	$ sh /srv/night/shop/control/check\n	2026-12-26 11:37:39.34299+00
7	8	1	a0cdcfd3-7f1a-41e3-8a42-042f5c1e99b0	0	$ sh /srv/night/team/control/check\n	2026-12-26 11:37:41.914376+00
8	8	1	a0cdcfd3-7f1a-41e3-8a42-042f5c1e99b0	1	Testing the target, to compare.\n	2026-12-26 11:37:42.08086+00
\.
COPY public.migrations (name, at) FROM stdin;
0001_initial.sql	2026-12-26 11:37:30.721656+00
0002_forges.sql	2026-12-26 11:37:30.721656+00
0003_tokens.sql	2026-12-26 11:37:30.721656+00
0004_spending.sql	2026-12-26 11:37:30.721656+00
0005_outbox_age.sql	2026-12-26 11:37:30.721656+00
\.
COPY public.notifications (id, project, url, title, body, tries, failed, due_at) FROM stdin;
\.
COPY public.outbox (id, uid, project, kind, agent, module, task, event, at) FROM stdin;
\.
COPY public.projects (id, name, remote, layers, default_branch, paused, gate_faults, landing_waits, warnings, created_at, aliases, forge_due, forge_away_since) FROM stdin;
e5aba46e-c15a-4bf0-b33c-091b66956c30	a-repository	/srv/night/shop/a repository	{"file": {}, "patched": {"test": "sh /srv/night/shop/control/check", "setup": "none", "sandbox": "off", "autonomy": "manual", "coder_command": "sh /srv/night/shop/control/coder"}, "activation": {"max_gate_corrections": 2}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 11:37:34.051853+00	{}	\N	\N
fade5171-cc01-4c8c-8b75-a48b1f141fb9	project-1000	http://forge.example/owner/project-1000.git	{"file": {}, "patched": {"test": "sh /srv/night/team/control/check", "forge": "github", "setup": "none", "deliver": "pr", "sandbox": "off", "forge_url": "http://forge.example", "coder_command": "sh /srv/night/team/control/coder"}, "activation": {}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 11:37:39.946918+00	{}	2026-12-26 12:37:41.945006+00	\N
\.
COPY public.pulls (task, project, "position", branch, state, marker, number, url, also_after, revision, pushing, inside, merged_head, pushed_at, fits_base, shown, heard, must_change, unsettled, problem) FROM stdin;
8	fade5171-cc01-4c8c-8b75-a48b1f141fb9	1	wakeful/task/offer	open	6c46d9ce-af1d-45e9-8c79-b1f94e9bdf5c	1	http://forge.example/owner/project-1000/pull/1	{}	{"had": null, "head": "efc9cd912f3bddc81c0ccdcb5daa1ba5f7a55a7c", "empty": false, "round": 1, "by_hand": false, "footing": {"holds": {}, "commit": "2a2eb4cf3e946313dcb1a51e0239672a047bab37", "parent": null}, "results": [{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]}	\N	\N	\N	2026-12-26 11:37:42.803363+00	2a2eb4cf3e946313dcb1a51e0239672a047bab37	95e6441d4f6cc6346c83f36403c24561dc10d2b837ca8494f404a1d090cc126f	{}	f	f	\N
\.
COPY public.requests (id, project, kind, arguments, status, message, warnings, commit, at, url) FROM stdin;
\.
COPY public.rounds (id, attempt, task, number, host, worktree, started_at, ended_at, ending, commit) FROM stdin;
26609800-1065-4eb8-afb1-06f5574f3a9e	686b6e2b-d28d-4ab2-9774-ab32924b32cb	1	1	a-host/e72c575a	/srv/night/stack/host-one/e5aba46e-c15a-4bf0-b33c-091b66956c30/worktrees/parse-686b6e2b/tree	2026-12-26 11:37:35.81077+00	2026-12-26 11:37:36.367613+00	finished	b0da407f3693cc8fc18b3bea23be2a1df17ed716
8209a566-4a65-4403-bd0c-8bdb398416df	727801ce-db6b-4946-b31b-cab83c2a50ee	3	1	a-host/e72c575a	/srv/night/stack/host-one/e5aba46e-c15a-4bf0-b33c-091b66956c30/worktrees/rank-727801ce/tree	2026-12-26 11:37:35.862635+00	2026-12-26 11:37:36.427857+00	asked	ca3ff62484c006ef6a7234119b3f96f5aa282460
9d148fed-1c3f-403b-8bcd-15edeadced82	686b6e2b-d28d-4ab2-9774-ab32924b32cb	1	2	a-host/e72c575a	/srv/night/stack/host-one/e5aba46e-c15a-4bf0-b33c-091b66956c30/worktrees/parse-686b6e2b/tree	2026-12-26 11:37:36.749346+00	2026-12-26 11:37:37.101416+00	finished	7f869357a9393fc9dbada3b6f4043e75ef850709
f4d71a8f-6c87-4f13-839f-535fd697205d	e23080a1-e569-4414-886c-0986a2cc250f	2	1	a-host/e72c575a	/srv/night/stack/host-one/e5aba46e-c15a-4bf0-b33c-091b66956c30/worktrees/cache-e23080a1/tree	2026-12-26 11:37:37.736554+00	2026-12-26 11:37:38.024051+00	gave_up	6744977ea53a00992f5f2d4371739c4e2d6b1cbb
c5384f9f-2623-4228-bf19-70022d1faf70	b09b3d8b-e58a-45ba-8cb4-d2263f8163a3	7	1	a-host/e72c575a	/srv/night/stack/host-one/e5aba46e-c15a-4bf0-b33c-091b66956c30/worktrees/rename-b09b3d8b/tree	2026-12-26 11:37:38.402082+00	2026-12-26 11:37:38.852342+00	finished	51c95b6c2ebe6abe7fe949046c4382ba4eef7bec
ae65c8b7-184e-402b-9229-6ae2e67a5cd5	98cbaa9c-05a5-4468-b1bb-3658245a845d	8	1	a-host/e72c575a	/srv/night/stack/host-one/fade5171-cc01-4c8c-8b75-a48b1f141fb9/worktrees/offer-98cbaa9c/tree	2026-12-26 11:37:40.134842+00	2026-12-26 11:37:41.300713+00	finished	feb21e63c6416a750de58674874fcd4d491daeec
dc40d662-8493-4aed-9066-052a47266aa4	2b462c1d-3ea6-4570-914c-8c7564fb177a	9	1	a-host/e72c575a	/srv/night/stack/host-one/e5aba46e-c15a-4bf0-b33c-091b66956c30/worktrees/sort-2b462c1d/tree	2026-12-26 11:37:43.718026+00	2026-12-26 11:37:43.921287+00	finished	210babb1783b74e7fd57187e595e0f290a4a9374
\.
COPY public.set_aside (id, at, subject, body, reason) FROM stdin;
\.
COPY public.sign_ins (digest, kind, token, expires_at) FROM stdin;
\.
COPY public.spending (project, hour, micros) FROM stdin;
e5aba46e-c15a-4bf0-b33c-091b66956c30	2026-12-26 11:00:00+00	240000
\.
COPY public.stories (id, project, key, title, description, ready, promoted, source, file_key) FROM stdin;
1	e5aba46e-c15a-4bf0-b33c-091b66956c30	faster-search	Faster search		t	f	TODO.md	faster-search
2	e5aba46e-c15a-4bf0-b33c-091b66956c30	export-to-pdf	Export to PDF		f	f	TODO.md	export-to-pdf
\.
COPY public.targets (project, name, built_on, tip) FROM stdin;
e5aba46e-c15a-4bf0-b33c-091b66956c30	wakeful/integration	e800bbaae2d99a1876fb370f1e79a401b2cddb58	2fde8c10af6a8283c39c0fce0fb43f0920c71c8b
\.
COPY public.tasks (id, project, key, title, description, module, story, priority, "position", check_command, allow, source, file_key, digest, place, file_description, ready, status, agent, attempt, stage, block_origin, block_reason, question, rounds, corrections, conflicts, interruptions, work_base, work_commit, unsaved_round, feedback, note, budget_micros, landed, left_file, changed_at, published, untold) FROM stdin;
4	e5aba46e-c15a-4bf0-b33c-091b66956c30	describe	Describe the cache		main	1	2	3	\N	{}	TODO.md	describe	d6f94b7a650b177842ae4a53744eb7e1	e3b0c442/abeb66bf	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 11:37:35.525104+00	f	f
6	e5aba46e-c15a-4bf0-b33c-091b66956c30	export	Export a page		main	2	2	5	\N	{}	TODO.md	export	16d198c68f8e36adb3ae515893c83f45	e3b0c442/28c50a3f	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 11:37:35.525104+00	f	f
5	e5aba46e-c15a-4bf0-b33c-091b66956c30	colour	Search by colour		main	1	2	4	\N	{}	TODO.md	colour	8689cecf62f2e56f4f5e40eef7ca981b	e3b0c442/abeb66bf	\N	t	cancelled	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 11:37:35.752802+00	f	f
3	e5aba46e-c15a-4bf0-b33c-091b66956c30	rank	Rank the results		søk	1	1	2	\N	{}	TODO.md	rank	423957fe6a64cc84b6cd243867900408	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	model	By date, or by score?	t	1	0	0	0	e800bbaae2d99a1876fb370f1e79a401b2cddb58	ca3ff62484c006ef6a7234119b3f96f5aa282460	\N	\N	\N	\N	\N	f	2026-12-26 11:37:36.427857+00	f	f
7	e5aba46e-c15a-4bf0-b33c-091b66956c30	rename	Do rename		main	\N	2	1048576	\N	{}	\N	rename	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	2fde8c10af6a8283c39c0fce0fb43f0920c71c8b	51c95b6c2ebe6abe7fe949046c4382ba4eef7bec	\N	\N	\N	\N	\N	f	2026-12-26 11:37:39.34299+00	f	f
1	e5aba46e-c15a-4bf0-b33c-091b66956c30	parse	Parse the query once		main	1	2	0	\N	{}	TODO.md	parse	96b4ea632ab5575d77b099e27a997feb	e3b0c442/abeb66bf	\N	t	done	\N	\N	\N	\N	\N	f	2	1	0	0	e800bbaae2d99a1876fb370f1e79a401b2cddb58	7f869357a9393fc9dbada3b6f4043e75ef850709	\N	\N	\N	\N	2fde8c10af6a8283c39c0fce0fb43f0920c71c8b	f	2026-12-26 11:37:37.708099+00	f	f
2	e5aba46e-c15a-4bf0-b33c-091b66956c30	cache	Cache the parsed query	Keep the last 1,000.	main	1	2	1	test -e cache.txt	{}	TODO.md	cache	0e7956e21150c115c8c038350420cfcf	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	code	The coder exited with status 1: Stuck.	f	1	0	0	0	2fde8c10af6a8283c39c0fce0fb43f0920c71c8b	6744977ea53a00992f5f2d4371739c4e2d6b1cbb	\N	\N	\N	\N	\N	f	2026-12-26 11:37:38.024051+00	f	f
8	fade5171-cc01-4c8c-8b75-a48b1f141fb9	offer	Do offer		main	\N	2	0	\N	{}	\N	offer	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	2a2eb4cf3e946313dcb1a51e0239672a047bab37	feb21e63c6416a750de58674874fcd4d491daeec	\N	\N	\N	\N	\N	f	2026-12-26 11:37:42.803363+00	t	f
9	e5aba46e-c15a-4bf0-b33c-091b66956c30	sort	Do sort		main	\N	2	2097152	\N	{}	\N	sort	\N		\N	t	in_review	dev-main	2b462c1d-3ea6-4570-914c-8c7564fb177a	review	\N	\N	f	1	0	0	0	2fde8c10af6a8283c39c0fce0fb43f0920c71c8b	210babb1783b74e7fd57187e595e0f290a4a9374	\N	\N	\N	\N	\N	f	2026-12-26 11:37:43.921287+00	f	f
\.
COPY public.tokens (id, name, digest, read_only, created_at) FROM stdin;
1	ci	\\x75e4b3b5c3272f295c47938ea9ed3a83391c5ecf9988d0106ea3daab40f48f62	f	2026-12-26 11:37:43.396526+00
\.
COPY public.verdicts (id, task, round, commit, passed, results, at) FROM stdin;
1	1	1	b0da407f3693cc8fc18b3bea23be2a1df17ed716	f	[{"gate": "qa", "notes": [], "passed": false, "figures": {}, "summary": "`sh /srv/night/shop/control/check` failed", "findings": [{"line": null, "path": null, "message": "`sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}]}]	2026-12-26 11:37:36.690474+00
2	1	2	7f869357a9393fc9dbada3b6f4043e75ef850709	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 11:37:37.416687+00
3	7	1	51c95b6c2ebe6abe7fe949046c4382ba4eef7bec	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 11:37:39.34299+00
4	8	1	feb21e63c6416a750de58674874fcd4d491daeec	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 11:37:42.08086+00
\.
SELECT pg_catalog.setval('public.agents_id_seq', 3, true);
SELECT pg_catalog.setval('public.approvals_id_seq', 1, true);
SELECT pg_catalog.setval('public.events_id_seq', 56, true);
SELECT pg_catalog.setval('public.logs_id_seq', 8, true);
SELECT pg_catalog.setval('public.notifications_id_seq', 1, false);
SELECT pg_catalog.setval('public.outbox_id_seq', 84, true);
SELECT pg_catalog.setval('public.pulls_position_seq', 5, true);
SELECT pg_catalog.setval('public.requests_id_seq', 1, false);
SELECT pg_catalog.setval('public.set_aside_id_seq', 1, false);
SELECT pg_catalog.setval('public.stories_id_seq', 2, true);
SELECT pg_catalog.setval('public.tasks_id_seq', 9, true);
SELECT pg_catalog.setval('public.tokens_id_seq', 1, true);
SELECT pg_catalog.setval('public.verdicts_id_seq', 4, true);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_project_module_ordinal_key UNIQUE (project, module, ordinal);
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_project_name_key UNIQUE (project, name);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.baselines
    ADD CONSTRAINT baselines_pkey PRIMARY KEY (project, key);
ALTER TABLE ONLY public.bundles
    ADD CONSTRAINT bundles_pkey PRIMARY KEY (project, commit);
ALTER TABLE ONLY public.costs
    ADD CONSTRAINT costs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_pkey PRIMARY KEY (task, after);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.landings
    ADD CONSTRAINT landings_pkey PRIMARY KEY (project);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (project, kind, subject);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_token_key UNIQUE (token);
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_writer_part_key UNIQUE (writer, part);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_name_key UNIQUE (name);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_remote_key UNIQUE (remote);
ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_pkey PRIMARY KEY (task);
ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_project_branch_key UNIQUE (project, branch);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rounds
    ADD CONSTRAINT rounds_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.set_aside
    ADD CONSTRAINT set_aside_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.spending
    ADD CONSTRAINT spending_pkey PRIMARY KEY (project, hour);
ALTER TABLE ONLY public.stories
    ADD CONSTRAINT stories_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.stories
    ADD CONSTRAINT stories_project_key_key UNIQUE (project, key);
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_pkey PRIMARY KEY (project, name);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_project_key_key UNIQUE (project, key);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_name_key UNIQUE (name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.verdicts
    ADD CONSTRAINT verdicts_pkey PRIMARY KEY (id);
CREATE INDEX agents_due ON public.agents USING btree (paused_until) WHERE ((paused_until IS NOT NULL) OR (held_back = 'reserved'::text));
CREATE INDEX approvals_of_task ON public.approvals USING btree (task);
CREATE INDEX attempts_of_task ON public.attempts USING btree (task);
CREATE INDEX costs_of_day ON public.costs USING btree (project, at);
CREATE INDEX costs_of_task ON public.costs USING btree (task);
CREATE INDEX dependents ON public.dependencies USING btree (after);
CREATE INDEX events_of_project ON public.events USING btree (project, id);
CREATE INDEX logs_of_task ON public.logs USING btree (task, id);
CREATE UNIQUE INDEX one_open_attempt ON public.attempts USING btree (task) WHERE (outcome IS NULL);
CREATE UNIQUE INDEX one_open_round ON public.rounds USING btree (attempt) WHERE (ended_at IS NULL);
CREATE UNIQUE INDEX one_waiting_approval ON public.approvals USING btree (task) WHERE (status = 'waiting'::text);
CREATE INDEX outbox_in_order ON public.outbox USING btree (((event IS NOT NULL)), id);
CREATE INDEX pulls_open ON public.pulls USING btree (project, "position") WHERE (state = 'open'::text);
CREATE INDEX requests_pending ON public.requests USING btree (project, id) WHERE (status = 'pending'::text);
CREATE INDEX rounds_of_attempt ON public.rounds USING btree (attempt);
CREATE INDEX rounds_of_task ON public.rounds USING btree (task, started_at);
CREATE INDEX tasks_claimable ON public.tasks USING btree (project, module, priority, "position") WHERE ((status = 'todo'::text) AND ready);
CREATE INDEX tasks_done_in_story ON public.tasks USING btree (story, changed_at) WHERE ((status = 'done'::text) AND (story IS NOT NULL));
CREATE INDEX tasks_in_order ON public.tasks USING btree (project, "position", id);
CREATE INDEX tasks_of_story ON public.tasks USING btree (story) WHERE (story IS NOT NULL);
CREATE INDEX tasks_submitted ON public.tasks USING btree (project, stage, changed_at) WHERE (stage IS NOT NULL);
CREATE INDEX tasks_untold ON public.tasks USING btree (project) WHERE untold;
CREATE INDEX verdicts_of_task ON public.verdicts USING btree (task, id);
CREATE TRIGGER add_up AFTER INSERT OR DELETE OR UPDATE ON public.costs FOR EACH ROW EXECUTE FUNCTION public.add_up_spending();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.events FOR EACH STATEMENT EXECUTE FUNCTION public.refuse('The event log is append-only.');
CREATE TRIGGER written_once BEFORE UPDATE ON public.attempts FOR EACH ROW WHEN ((old.outcome IS NOT NULL)) EXECUTE FUNCTION public.refuse('An attempt''s outcome is written once.');
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.baselines
    ADD CONSTRAINT baselines_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.bundles
    ADD CONSTRAINT bundles_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.costs
    ADD CONSTRAINT costs_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.costs
    ADD CONSTRAINT costs_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_after_fkey FOREIGN KEY (after) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.landings
    ADD CONSTRAINT landings_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.logs
    ADD CONSTRAINT logs_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.notifications
    ADD CONSTRAINT notifications_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.rounds
    ADD CONSTRAINT rounds_attempt_fkey FOREIGN KEY (attempt) REFERENCES public.attempts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.rounds
    ADD CONSTRAINT rounds_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_token_fkey FOREIGN KEY (token) REFERENCES public.tokens(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.spending
    ADD CONSTRAINT spending_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.stories
    ADD CONSTRAINT stories_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_project_fkey FOREIGN KEY (project) REFERENCES public.projects(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_story_fkey FOREIGN KEY (story) REFERENCES public.stories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.verdicts
    ADD CONSTRAINT verdicts_task_fkey FOREIGN KEY (task) REFERENCES public.tasks(id) ON DELETE CASCADE;
