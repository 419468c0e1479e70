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
2	7716cfed-3000-4180-86ed-c64f579126f3	dev-søk	søk	1	f	f	3	2	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
3	052fb83f-9c55-4c44-a64e-3a43f7226f80	dev-main	main	1	f	f	3	3	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
1	7716cfed-3000-4180-86ed-c64f579126f3	dev-main	main	1	f	f	3	2	5000000	awaiting_gate	9	7905b6a8-1eef-4533-a26d-4f651f92aaf6	\N	\N	\N	\N	0	\N	t
\.
COPY public.approvals (id, project, task, commit, status, at) FROM stdin;
1	7716cfed-3000-4180-86ed-c64f579126f3	7	806bb656e5e8cf3426f60a1a3759adceb6348c1f	waiting	2026-12-26 11:14:40.708744+00
\.
COPY public.attempts (id, task, agent, reserved_micros, partial, started_at, ended_at, outcome, reason, counts) FROM stdin;
9d01aa29-4952-4f2d-9f5b-7194fb190d1f	3	dev-søk	5000000	f	2026-12-26 11:14:38.031572+00	2026-12-26 11:14:38.605069+00	blocked	By date, or by score?	f
8fa3aad1-5b39-4c6b-a532-79d09549d6cc	1	dev-main	5000000	f	2026-12-26 11:14:37.97107+00	2026-12-26 11:14:39.671645+00	done		f
0637a7b0-a894-4b86-a97c-e46a0cee3d23	2	dev-main	5000000	f	2026-12-26 11:14:39.700819+00	2026-12-26 11:14:39.92416+00	blocked	The coder exited with status 1: Stuck.	t
36f0b491-0c6b-42e9-8604-cdb641b1bfb6	7	dev-main	5000000	f	2026-12-26 11:14:40.240701+00	2026-12-26 11:14:40.708744+00	approved		f
8a3ef13c-7023-4096-a235-2f4987e9b2f3	8	dev-main	5000000	f	2026-12-26 11:14:41.133284+00	2026-12-26 11:14:42.378035+00	approved		f
7905b6a8-1eef-4533-a26d-4f651f92aaf6	9	dev-main	5000000	f	2026-12-26 11:14:43.023216+00	\N	\N	\N	\N
\.
COPY public.baselines (project, key, value, at) FROM stdin;
7716cfed-3000-4180-86ed-c64f579126f3	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-473c7d1066f3b924	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 11:14:39.51863+00
7716cfed-3000-4180-86ed-c64f579126f3	e8ecf5339ad0f903aa379ce0248957128a34928b-473c7d1066f3b924	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 11:14:39.521929+00
7716cfed-3000-4180-86ed-c64f579126f3	9683c2d39154cf20d2dcf26501d9d135cf2f86ef-473c7d1066f3b924	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 11:14:40.697717+00
052fb83f-9c55-4c44-a64e-3a43f7226f80	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-efa66e0b7225e7de	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 11:14:42.014714+00
052fb83f-9c55-4c44-a64e-3a43f7226f80	f298c7c0846b56e26aba8493b861bf8b0880efa9-efa66e0b7225e7de	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 11:14:42.023351+00
\.
COPY public.bundles (project, commit, prerequisite, data, patch) FROM stdin;
7716cfed-3000-4180-86ed-c64f579126f3	8828cb5b456f035883dda205c5e96eea433239bf	eae421e6e6d0552a87b811fb098a747ca6d4285c	\\x23207632206769742062756e646c650a2d656165343231653665366430353532613837623831316662303938613734376361366434323835630a3838323863623562343536663033353838336464613230356335653936656561343333323339626620484541440a0a5041434b00000002000000049310789c958d416a04211045f79ea2f6a1a1d452cb1042ce90cdac4b2d99303d63706c72fd34e404f98bcfe3c3e3afa90a59aaf898aaef9131508ad1276e4dbb5564cad9450a424dccb74c7d2c50517256a3c6862138e154d8da5e30b3244a556223c7a11a39d6754cb8c84dfbb1c3dbcf1f7ceca3ca7e1dcff50e3665767cbe33bce01953c7fdfeb596fe533397316ff01cd0651af3398e477b858284b9216ecee7be51ad65cb2467c522e7dec5f7627e0126134cb4af06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e52620ac3b3b98f666fba78cdd9bb5b735d79d48d434f7a8227a2282aa92861b87147e9a2b2fafe96ec396b452bb8a2f72cfd55f40f00a0fc2f4c30789c03000000000136789c2b482c2a4ee5020008800226b9b293e2242ef4c866011a7d9e7c56d1ca16b058	\\x64696666202d2d67697420612f70617273652e62616420622f70617273652e6261640a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e653639646532390a64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
7716cfed-3000-4180-86ed-c64f579126f3	8147adabfe52f358beec6872a761ccd786b2b273	eae421e6e6d0552a87b811fb098a747ca6d4285c	\\x23207632206769742062756e646c650a2d656165343231653665366430353532613837623831316662303938613734376361366434323835630a3831343761646162666535326633353862656563363837326137363163636437383662326232373320484541440a0a5041434b00000002000000039310789c95cb4d6a03310c40e1bd4fe17d19b0fc2b975072866eb2966499944ce2e278c8f55be809fa56dfe6ada96a8be4e4510aa4ce31b52021340d5e5a48a982f70c515c7360be69ea6359258d1e346b6e2e254f5818013abb8a546211ca2d7a4c62e858d731ed856eda8fdd9e5e7f38ef4368bf8ee7fab0502a7a0cb9a07d73bf1919f7fbd75afacfcd5cc6bcd9e7b09da6319fe378b4775b193864af1bb2f2160bf98d32c2462c1dab7072d0cc0f0c0d4c90a904789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445151625eb65e494509836de7aeb696fe08c90659d725bb4eaf56563216280400d5291baa35789c2b4acccbe6020005ed01b76b4ba762a033cdfc74c588d35b5018e6a34f1f03	\\x64696666202d2d67697420612f72616e6b2e74787420622f72616e6b2e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e336438396261380a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72616e6b2e7478740a4040202d302c30202b312040400a2b72616e6b0a
7716cfed-3000-4180-86ed-c64f579126f3	ca7b83dfeedd5093d2fc712a755f2c840a679dcc	eae421e6e6d0552a87b811fb098a747ca6d4285c	\\x23207632206769742062756e646c650a2d656165343231653665366430353532613837623831316662303938613734376361366434323835630a6361376238336466656564643530393364326663373132613735356632633834306136373964636320484541440a0a5041434b00000002000000039310789c958e3b6a433110007b9d427d78a0cf4abb1b42c819dcb85e492b1cfc6c05590f5f3f869c20534d33306baa5a25ad3dc5c8d25c671745227255178038a10f24113850313f32f5beac8a42f09a3537975210c242def7e2980401abe40681523572accb98f62c57edc76e3f9e7ff2b58f2afb653cd6a7f5c814286664fbe65e983a6eb7efb5f49f99398f79b58f61bb4c634ee3b8b7778b1a73ce1d3685e437788d6ea585be01fb029012a024f30b225b4ba7aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee5020008800226f440197b7462268b48e169ae05948f498823c25a	\\x64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
7716cfed-3000-4180-86ed-c64f579126f3	5c8749c447c2c84b01e01994d1b8d17ecdbb95f7	eae421e6e6d0552a87b811fb098a747ca6d4285c	\\x23207632206769742062756e646c650a2d656165343231653665366430353532613837623831316662303938613734376361366434323835630a3563383734396334343763326338346230316530313939346431623864313765636462623935663720484541440a0a5041434b0000000200000003940f789c958c4d0ac2301046f739c5ec45c87f2622e2115c08aea7e9948a6d53d314f1f62a7a01bfd55bbcf7d5c20c8c9c3a674ca45676511a22136262a92d4617944632366a6cc44c85a70a4c6cb562cfbe95ce69c2d0a0525d232352b021916fad469704adb5cf052e74e36e1d60fff8c271c889863e2ff5002a44d4687c88b091ef8994c7f15a2bff9989139585a1f60cf795cb13f2945888dfc7f64ccb6d07f3c7112ff5c74acfaa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee5020008800226c6fe9274d02ad77fdceb369030aaef25f93869c8	\N
7716cfed-3000-4180-86ed-c64f579126f3	dc9e0af4c67be8dfda028f9601a7c77ed5f06348	5c8749c447c2c84b01e01994d1b8d17ecdbb95f7	\\x23207632206769742062756e646c650a2d356338373439633434376332633834623031653031393934643162386431376563646262393566370a6463396530616634633637626538646664613032386639363031613763373765643566303633343820484541440a0a5041434b00000002000000039310789c958e4b8a42311000f73945f6f2209f7e495a8661cee0c67577d28de2d30c310faf3fc29cc05ad5a6a0e610b1222d6a4e9280a0312917f24a6b94d88213d4ca984a756c7e69c863dab5960c5801720db5003b2fce2342f35c9acf521b33ae9a0dedf3d2873dd34d74dfecd7eb5f7eb65e69bbf4e7fcb63e630925a68cf6e0de98daeff7eb9cf26166ce7ddcecb35ba561cca9ef8f76b401d7f75af00bb714165085851ac72526d6822431fb64fe009b8e4dd6af06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445172627246aa5e49450943c6a74f6679e79e996fac668c9e6b95bee195f2cdad5045058945c5104537ee285d5456dfdf923d67ad680557f49ea5bf8afe01006b0b2e4235789ccb48cc49e3020005ab01a6a5511fc07b18d66f35a830fedc88d4221dfa6075	\\x64696666202d2d67697420612f63616368652e74787420622f63616368652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e363866326632330a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f63616368652e7478740a4040202d302c30202b312040400a2b68616c660a
7716cfed-3000-4180-86ed-c64f579126f3	806bb656e5e8cf3426f60a1a3759adceb6348c1f	5c8749c447c2c84b01e01994d1b8d17ecdbb95f7	\\x23207632206769742062756e646c650a2d356338373439633434376332633834623031653031393934643162386431376563646262393566370a3830366262363536653565386366333432366636306131613337353961646365623633343863316620484541440a0a5041434b00000002000000039310789c958b316e04210c457b4e411f8d84c18089a2286748b335d8461bedec12b18c72fd8c9413e437efbde2afa96a4ba2c05e428188dcbd132f275274204520c4333a25ede6bb4e7d2c1b99321646ccec99b0395007a5a0402381ac2cad95d8b3a9c7ba8e692ff5a6fdd8eddbcf9f7cec83eb7e1dcff56e2117f2141239fbe2ce191ef7fbd75afacf9bb98c79b3cf617b9dc67c8ee321af9634f8e8c16dbd04da1053db880037e24a124033f76e7e014b664c2ea007789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f504545a97989b910554bdeccf8f4a8e1abd1efb260f3db1c657b7345227200a6a82ed337789c2b4acd4bcc4de502000b4802834efe146eb7d1a7f9edcfdfeb36daecee42b75448	\\x64696666202d2d67697420612f72656e616d652e74787420622f72656e616d652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e613465633938660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72656e616d652e7478740a4040202d302c30202b312040400a2b72656e616d650a
052fb83f-9c55-4c44-a64e-3a43f7226f80	ef49994a8f67a7df243c2eb8c997be1ee2fbc183	a5e51575ff5989f82413602beed6b18f5014b9da	\\x23207632206769742062756e646c650a2d613565353135373566663539383966383234313336303262656564366231386635303134623964610a6566343939393461386636376137646632343363326562386339393762653165653266626331383320484541440a0a5041434b00000002000000039310789c95cb418e02211046e13da7603fe90468a07f26c67886d9b8aea2aba2b1158374bcfe4c3227f0adbecd1b5dc46a28a84b7588995396908909b1cc8cec59c10e70a254cc93ba3c86a524c9a725a9a682a208d1cfd9051659337b68723e7259c9d03e2eaddb33dd44f7cd1edeff386dadd27669af71b47e29089833bcfd727f99daeef7eb18f2e166ceaddfecab59a56ecc4fdb1febb7059528703a11405374ca13a2e4895542902a446b32bf5a6f4d53aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021d1352470443e0416540b28d8b4056ce0fc2af16d0	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
052fb83f-9c55-4c44-a64e-3a43f7226f80	233f76a14b1c552ace07ee0be543e3f76b3227e7	a5e51575ff5989f82413602beed6b18f5014b9da	\\x23207632206769742062756e646c650a2d613565353135373566663539383966383234313336303262656564366231386635303134623964610a3233336637366131346231633535326163653037656530626535343365336637366233323237653720484541440a0a5041434b0000000200000003980e789c958b410ac2301000ef7945ee222469926e44c4834f103cefa6bb546c8da4297e5fc17ec0390d03d32ab3169720f7d9808f1422bb8884e05347102d099001302c98d40b2b3f9bc6c0c1863e88840449c079db45e3887988644182b19ed2800ad73696aa6ff86059277d7cffe43c958cd3589676d2b64fe0a08be0f4ce7c51b9ccf3bd35fe735397a28b0857a5b66f7fc5e571d8e2079df8466aaa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021d9c93235ed13b59fe52291e189ca6d41056d5cc4c	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
7716cfed-3000-4180-86ed-c64f579126f3	9562d84d9bfdb9eb978cac574f17c85afa2845a2	5c8749c447c2c84b01e01994d1b8d17ecdbb95f7	\\x23207632206769742062756e646c650a2d356338373439633434376332633834623031653031393934643162386431376563646262393566370a3935363264383464396266646239656239373863616335373466313763383561666132383435613220484541440a0a5041434b00000002000000039310789c958b3b6a433110007b9d62fbf0409f95b40a21e40c6e5c6b575a1cfc6c05590f5f3f869c20534d31b366efe0387aafc2c2b15944f5cd6a62265127c967250d9188c4fcd4d9ef0ba250c6228859bc10b275ddba52b039a6e67297c65ca266538f751913cef5daf5d8e1e3f9275ffb90ba5fc6637d82cb853c854401deec0b23e376fb5eabff7333e731aff018a0751a731ac7bdbd43e9cac165d9e4d56f98286ecca16ed282a450a4608ae617f0d44d20ae06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f5045c5f945256035ff734adf5a2e64b6dbfcb4394feaafd31a59ffe66a003b3a2d0a35789c2bce2f2ae10200064801d3412a114ef3a334653cd540b09a66273277b3885a	\\x64696666202d2d67697420612f736f72742e74787420622f736f72742e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e666636633735650a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f736f72742e7478740a4040202d302c30202b312040400a2b736f72740a
\.
COPY public.costs (id, project, task, attempt, micros, at) FROM stdin;
b0409d00-239f-4ccb-94ab-96ba9d0fa3fb	7716cfed-3000-4180-86ed-c64f579126f3	1	8fa3aad1-5b39-4c6b-a532-79d09549d6cc	120000	2026-12-26 11:14:38.503558+00
7e3666f4-e451-4a87-bd2f-491b445547a5	7716cfed-3000-4180-86ed-c64f579126f3	1	8fa3aad1-5b39-4c6b-a532-79d09549d6cc	120000	2026-12-26 11:14:39.304988+00
\.
COPY public.dependencies (task, after) FROM stdin;
2	1
4	2
\.
COPY public.events (id, project, at, type, actor, agent, task, data) FROM stdin;
1	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:37.735705+00	task.created	user	\N	parse	{"by": "owner", "message": "Parse the query once"}
2	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:37.735868+00	task.created	user	\N	cache	{"by": "owner", "message": "Cache the parsed query"}
3	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:37.735882+00	task.created	user	\N	rank	{"by": "owner", "message": "Rank the results"}
4	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:37.735892+00	task.created	user	\N	describe	{"by": "owner", "message": "Describe the cache"}
5	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:37.735902+00	task.created	user	\N	colour	{"by": "owner", "message": "Search by colour"}
6	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:37.735911+00	task.created	user	\N	export	{"by": "owner", "message": "Export a page"}
7	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:37.93236+00	task.cancelled	user	\N	colour	{"by": "owner", "message": "Cancelled."}
8	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:37.959181+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
9	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:37.959215+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
10	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:37.959227+00	dev.started	user	dev-søk	\N	{"by": "owner", "message": "Works on the module søk."}
11	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:38.020137+00	task.claimed	engine	dev-main	parse	{"message": "Claimed by dev-main."}
12	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:38.020491+00	dev.working	engine	dev-main	parse	{"round": 1, "message": "Round 1 began."}
13	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:38.074685+00	task.claimed	engine	dev-søk	rank	{"message": "Claimed by dev-søk."}
14	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:38.074793+00	dev.working	engine	dev-søk	rank	{"round": 1, "message": "Round 1 began."}
15	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:38.590984+00	pr.opened	engine	dev-main	parse	{"round": 1, "commit": "8828cb5b456f035883dda205c5e96eea433239bf", "message": "Round 1 is submitted."}
16	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:38.591077+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 1, "commit": "8828cb5b456f035883dda205c5e96eea433239bf", "message": "Waiting for the gates."}
17	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:38.632276+00	task.blocked	engine	dev-søk	rank	{"origin": "model", "reason": "By date, or by score?", "message": "By date, or by score?"}
18	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:38.632308+00	task.question	engine	dev-søk	rank	{"message": "By date, or by score?", "question": "By date, or by score?"}
19	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:38.632321+00	dev.blocked	engine	dev-søk	rank	{"counts": false, "reason": "By date, or by score?", "message": "By date, or by score?", "consecutive_blocked": 0}
20	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:38.68684+00	dev.idle	engine	dev-søk	\N	{"message": "Nothing to claim.", "held_back": null}
21	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:38.979626+00	pr.gate_changed	gates	dev-main	parse	{"round": 1, "commit": "8828cb5b456f035883dda205c5e96eea433239bf", "result": "changes_requested", "message": "qa: `sh /srv/night/shop/control/check` failed\\n- `sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}
22	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:39.023575+00	dev.working	engine	dev-main	parse	{"round": 2, "message": "Round 2 began."}
23	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:39.314932+00	pr.opened	engine	dev-main	parse	{"round": 2, "commit": "ca7b83dfeedd5093d2fc712a755f2c840a679dcc", "message": "Round 2 is submitted."}
24	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:39.314979+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 2, "commit": "ca7b83dfeedd5093d2fc712a755f2c840a679dcc", "message": "Waiting for the gates."}
25	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:39.535119+00	pr.gate_changed	gates	dev-main	parse	{"round": 2, "commit": "ca7b83dfeedd5093d2fc712a755f2c840a679dcc", "result": "approved", "message": "The gates passed."}
26	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:39.691395+00	task.done	gates	dev-main	parse	{"commit": "5c8749c447c2c84b01e01994d1b8d17ecdbb95f7", "message": "Landed as 5c8749c447."}
27	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:39.729961+00	task.claimed	engine	dev-main	cache	{"message": "Claimed by dev-main."}
28	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:39.730081+00	dev.working	engine	dev-main	cache	{"round": 1, "message": "Round 1 began."}
29	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:39.930385+00	task.blocked	engine	dev-main	cache	{"origin": "code", "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck."}
30	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:39.930418+00	dev.blocked	engine	dev-main	cache	{"counts": true, "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck.", "consecutive_blocked": 1}
31	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:39.949579+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
32	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:40.182624+00	project.configured	user	\N	\N	{"by": "owner", "message": "Set autonomy.", "settings": ["autonomy"]}
33	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:40.221208+00	task.created	user	\N	rename	{"by": "owner", "message": "Do rename"}
34	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:40.257307+00	task.claimed	engine	dev-main	rename	{"message": "Claimed by dev-main."}
35	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:40.257397+00	dev.working	engine	dev-main	rename	{"round": 1, "message": "Round 1 began."}
36	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:40.505587+00	pr.opened	engine	dev-main	rename	{"round": 1, "commit": "806bb656e5e8cf3426f60a1a3759adceb6348c1f", "message": "Round 1 is submitted."}
37	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:40.505684+00	dev.awaiting_gate	engine	dev-main	rename	{"round": 1, "commit": "806bb656e5e8cf3426f60a1a3759adceb6348c1f", "message": "Waiting for the gates."}
38	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:40.722068+00	pr.gate_changed	gates	dev-main	rename	{"round": 1, "commit": "806bb656e5e8cf3426f60a1a3759adceb6348c1f", "result": "approved", "message": "The gates passed."}
39	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:40.722099+00	approval.requested	gates	dev-main	rename	{"commit": "806bb656e5e8cf3426f60a1a3759adceb6348c1f", "message": "It waits for approval."}
40	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:40.749414+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
41	052fb83f-9c55-4c44-a64e-3a43f7226f80	2026-12-26 11:14:41.102584+00	task.created	user	\N	offer	{"by": "owner", "message": "Do offer"}
42	052fb83f-9c55-4c44-a64e-3a43f7226f80	2026-12-26 11:14:41.123527+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
43	052fb83f-9c55-4c44-a64e-3a43f7226f80	2026-12-26 11:14:41.123553+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
44	052fb83f-9c55-4c44-a64e-3a43f7226f80	2026-12-26 11:14:41.143054+00	task.claimed	engine	dev-main	offer	{"message": "Claimed by dev-main."}
45	052fb83f-9c55-4c44-a64e-3a43f7226f80	2026-12-26 11:14:41.143137+00	dev.working	engine	dev-main	offer	{"round": 1, "message": "Round 1 began."}
46	052fb83f-9c55-4c44-a64e-3a43f7226f80	2026-12-26 11:14:41.769688+00	pr.opened	engine	dev-main	offer	{"round": 1, "commit": "ef49994a8f67a7df243c2eb8c997be1ee2fbc183", "message": "Round 1 is submitted."}
52	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:43.011618+00	task.created	user	\N	sort	{"by": "owner", "message": "Do sort"}
47	052fb83f-9c55-4c44-a64e-3a43f7226f80	2026-12-26 11:14:41.769741+00	dev.awaiting_gate	engine	dev-main	offer	{"round": 1, "commit": "ef49994a8f67a7df243c2eb8c997be1ee2fbc183", "message": "Waiting for the gates."}
50	052fb83f-9c55-4c44-a64e-3a43f7226f80	2026-12-26 11:14:42.437298+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
48	052fb83f-9c55-4c44-a64e-3a43f7226f80	2026-12-26 11:14:42.035002+00	pr.gate_changed	gates	dev-main	offer	{"round": 1, "commit": "ef49994a8f67a7df243c2eb8c997be1ee2fbc183", "result": "approved", "message": "The gates passed."}
49	052fb83f-9c55-4c44-a64e-3a43f7226f80	2026-12-26 11:14:42.385462+00	pr.pushed	gates	\N	offer	{"branch": "wakeful/task/offer", "commit": "233f76a14b1c552ace07ee0be543e3f76b3227e7", "message": "Pushed to wakeful/task/offer."}
51	052fb83f-9c55-4c44-a64e-3a43f7226f80	2026-12-26 11:14:42.588681+00	pr.published	gates	\N	offer	{"url": "http://forge.example/owner/project-1000/pull/1", "branch": "wakeful/task/offer", "number": 1, "message": "http://forge.example/owner/project-1000/pull/1"}
53	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:43.052449+00	task.claimed	engine	dev-main	sort	{"message": "Claimed by dev-main."}
54	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:43.052695+00	dev.working	engine	dev-main	sort	{"round": 1, "message": "Round 1 began."}
55	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:43.257548+00	pr.opened	engine	dev-main	sort	{"round": 1, "commit": "9562d84d9bfdb9eb978cac574f17c85afa2845a2", "message": "Round 1 is submitted."}
56	7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:14:43.257581+00	dev.awaiting_gate	engine	dev-main	sort	{"round": 1, "commit": "9562d84d9bfdb9eb978cac574f17c85afa2845a2", "message": "Waiting for the gates."}
\.
COPY public.landings (project, landing, at) FROM stdin;
\.
COPY public.leases (kind, project, subject, token, host, expires_at) FROM stdin;
\.
COPY public.logs (id, task, round, writer, part, text, at) FROM stdin;
1	1	1	b0409d00-239f-4ccb-94ab-96ba9d0fa3fb	0	Parsed.\n	2026-12-26 11:14:38.503558+00
2	1	1	6a6f7cf3-8adc-48e9-8824-393a942acdaf	0	$ sh /srv/night/shop/control/check\nFAILED: parse.bad exists\n	2026-12-26 11:14:38.95066+00
3	1	2	7e3666f4-e451-4a87-bd2f-491b445547a5	0	Parsed.\n	2026-12-26 11:14:39.304988+00
4	1	2	d97f37a2-bd19-4f63-98a3-8bc15bd164f1	0	$ sh /srv/night/shop/control/check\nTesting the target, to compare.\n	2026-12-26 11:14:39.528583+00
5	2	1	2951e021-bd62-4ff4-adb3-36bf89ae3716	0	Stuck.\n	2026-12-26 11:14:39.92416+00
6	7	1	14feb33a-1e24-4aed-9d1c-ba79b8347cc3	0	$ sh /srv/night/shop/control/check\n	2026-12-26 11:14:40.708744+00
7	8	1	f10b6476-9c93-49d0-8fb3-b8a019876ad7	0	$ sh /srv/night/team/control/check\nTesting the target, to compare.\n	2026-12-26 11:14:42.026856+00
\.
COPY public.migrations (name, at) FROM stdin;
0001_initial.sql	2026-12-26 11:14:33.821663+00
0002_forges.sql	2026-12-26 11:14:33.821663+00
0003_tokens.sql	2026-12-26 11:14:33.821663+00
0004_spending.sql	2026-12-26 11:14:33.821663+00
0005_outbox_age.sql	2026-12-26 11:14:33.821663+00
\.
COPY public.notifications (id, project, url, title, body, tries, failed, due_at) FROM stdin;
\.
COPY public.outbox (id, uid, project, kind, agent, module, task, event, at) FROM stdin;
\.
COPY public.projects (id, name, remote, layers, default_branch, paused, gate_faults, landing_waits, warnings, created_at, aliases, forge_due, forge_away_since) FROM stdin;
7716cfed-3000-4180-86ed-c64f579126f3	a-repository	/srv/night/shop/a repository	{"file": {}, "patched": {"test": "sh /srv/night/shop/control/check", "setup": "none", "sandbox": "off", "autonomy": "manual", "coder_command": "sh /srv/night/shop/control/coder"}, "activation": {"max_gate_corrections": 2}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 11:14:36.508321+00	{}	\N	\N
052fb83f-9c55-4c44-a64e-3a43f7226f80	project-1000	http://forge.example/owner/project-1000.git	{"file": {}, "patched": {"test": "sh /srv/night/team/control/check", "forge": "github", "setup": "none", "deliver": "pr", "sandbox": "off", "forge_url": "http://forge.example", "coder_command": "sh /srv/night/team/control/coder"}, "activation": {}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 11:14:41.067119+00	{}	2026-12-26 12:14:41.772223+00	\N
\.
COPY public.pulls (task, project, "position", branch, state, marker, number, url, also_after, revision, pushing, inside, merged_head, pushed_at, fits_base, shown, heard, must_change, unsettled, problem) FROM stdin;
8	052fb83f-9c55-4c44-a64e-3a43f7226f80	1	wakeful/task/offer	open	de705bb7-d803-4399-a99f-27b4862c18ef	1	http://forge.example/owner/project-1000/pull/1	{}	{"had": null, "head": "233f76a14b1c552ace07ee0be543e3f76b3227e7", "empty": false, "round": 1, "by_hand": false, "footing": {"holds": {}, "commit": "a5e51575ff5989f82413602beed6b18f5014b9da", "parent": null}, "results": [{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]}	\N	\N	\N	2026-12-26 11:14:42.378035+00	a5e51575ff5989f82413602beed6b18f5014b9da	e6134e8fb5e22d1441fea363a6a9b421a1b03fe1543cc25104b71b9187d032fa	{}	f	f	\N
\.
COPY public.requests (id, project, kind, arguments, status, message, warnings, commit, at, url) FROM stdin;
\.
COPY public.rounds (id, attempt, task, number, host, worktree, started_at, ended_at, ending, commit) FROM stdin;
b0409d00-239f-4ccb-94ab-96ba9d0fa3fb	8fa3aad1-5b39-4c6b-a532-79d09549d6cc	1	1	a-host/c1c7a0b2	/srv/night/stack/host-one/7716cfed-3000-4180-86ed-c64f579126f3/worktrees/parse-8fa3aad1/tree	2026-12-26 11:14:37.97107+00	2026-12-26 11:14:38.503558+00	finished	8828cb5b456f035883dda205c5e96eea433239bf
9b1b362e-8beb-47a2-a681-abcf89cb501d	9d01aa29-4952-4f2d-9f5b-7194fb190d1f	3	1	a-host/c1c7a0b2	/srv/night/stack/host-one/7716cfed-3000-4180-86ed-c64f579126f3/worktrees/rank-9d01aa29/tree	2026-12-26 11:14:38.031572+00	2026-12-26 11:14:38.605069+00	asked	8147adabfe52f358beec6872a761ccd786b2b273
7e3666f4-e451-4a87-bd2f-491b445547a5	8fa3aad1-5b39-4c6b-a532-79d09549d6cc	1	2	a-host/c1c7a0b2	/srv/night/stack/host-one/7716cfed-3000-4180-86ed-c64f579126f3/worktrees/parse-8fa3aad1/tree	2026-12-26 11:14:38.989534+00	2026-12-26 11:14:39.304988+00	finished	ca7b83dfeedd5093d2fc712a755f2c840a679dcc
2951e021-bd62-4ff4-adb3-36bf89ae3716	0637a7b0-a894-4b86-a97c-e46a0cee3d23	2	1	a-host/c1c7a0b2	/srv/night/stack/host-one/7716cfed-3000-4180-86ed-c64f579126f3/worktrees/cache-0637a7b0/tree	2026-12-26 11:14:39.700819+00	2026-12-26 11:14:39.92416+00	gave_up	dc9e0af4c67be8dfda028f9601a7c77ed5f06348
8e325210-f938-446b-8814-8ca8d31e7cff	36f0b491-0c6b-42e9-8604-cdb641b1bfb6	7	1	a-host/c1c7a0b2	/srv/night/stack/host-one/7716cfed-3000-4180-86ed-c64f579126f3/worktrees/rename-36f0b491/tree	2026-12-26 11:14:40.240701+00	2026-12-26 11:14:40.499377+00	finished	806bb656e5e8cf3426f60a1a3759adceb6348c1f
8a94e80f-a88a-40fb-84e6-bfe22eceaad5	8a3ef13c-7023-4096-a235-2f4987e9b2f3	8	1	a-host/c1c7a0b2	/srv/night/stack/host-one/052fb83f-9c55-4c44-a64e-3a43f7226f80/worktrees/offer-8a3ef13c/tree	2026-12-26 11:14:41.133284+00	2026-12-26 11:14:41.762078+00	finished	ef49994a8f67a7df243c2eb8c997be1ee2fbc183
9efb317c-c179-4685-bb3a-cd3c639c9465	7905b6a8-1eef-4533-a26d-4f651f92aaf6	9	1	a-host/c1c7a0b2	/srv/night/stack/host-one/7716cfed-3000-4180-86ed-c64f579126f3/worktrees/sort-7905b6a8/tree	2026-12-26 11:14:43.023216+00	2026-12-26 11:14:43.246551+00	finished	9562d84d9bfdb9eb978cac574f17c85afa2845a2
\.
COPY public.set_aside (id, at, subject, body, reason) FROM stdin;
\.
COPY public.sign_ins (digest, kind, token, expires_at) FROM stdin;
\.
COPY public.spending (project, hour, micros) FROM stdin;
7716cfed-3000-4180-86ed-c64f579126f3	2026-12-26 11:00:00+00	240000
\.
COPY public.stories (id, project, key, title, description, ready, promoted, source, file_key) FROM stdin;
1	7716cfed-3000-4180-86ed-c64f579126f3	faster-search	Faster search		t	f	TODO.md	faster-search
2	7716cfed-3000-4180-86ed-c64f579126f3	export-to-pdf	Export to PDF		f	f	TODO.md	export-to-pdf
\.
COPY public.targets (project, name, built_on, tip) FROM stdin;
7716cfed-3000-4180-86ed-c64f579126f3	wakeful/integration	eae421e6e6d0552a87b811fb098a747ca6d4285c	5c8749c447c2c84b01e01994d1b8d17ecdbb95f7
\.
COPY public.tasks (id, project, key, title, description, module, story, priority, "position", check_command, allow, source, file_key, digest, place, file_description, ready, status, agent, attempt, stage, block_origin, block_reason, question, rounds, corrections, conflicts, interruptions, work_base, work_commit, unsaved_round, feedback, note, budget_micros, landed, left_file, changed_at, published, untold) FROM stdin;
4	7716cfed-3000-4180-86ed-c64f579126f3	describe	Describe the cache		main	1	2	3	\N	{}	TODO.md	describe	d6f94b7a650b177842ae4a53744eb7e1	e3b0c442/abeb66bf	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 11:14:37.682076+00	f	f
6	7716cfed-3000-4180-86ed-c64f579126f3	export	Export a page		main	2	2	5	\N	{}	TODO.md	export	16d198c68f8e36adb3ae515893c83f45	e3b0c442/28c50a3f	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 11:14:37.682076+00	f	f
5	7716cfed-3000-4180-86ed-c64f579126f3	colour	Search by colour		main	1	2	4	\N	{}	TODO.md	colour	8689cecf62f2e56f4f5e40eef7ca981b	e3b0c442/abeb66bf	\N	t	cancelled	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 11:14:37.911742+00	f	f
3	7716cfed-3000-4180-86ed-c64f579126f3	rank	Rank the results		søk	1	1	2	\N	{}	TODO.md	rank	423957fe6a64cc84b6cd243867900408	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	model	By date, or by score?	t	1	0	0	0	eae421e6e6d0552a87b811fb098a747ca6d4285c	8147adabfe52f358beec6872a761ccd786b2b273	\N	\N	\N	\N	\N	f	2026-12-26 11:14:38.605069+00	f	f
7	7716cfed-3000-4180-86ed-c64f579126f3	rename	Do rename		main	\N	2	1048576	\N	{}	\N	rename	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	5c8749c447c2c84b01e01994d1b8d17ecdbb95f7	806bb656e5e8cf3426f60a1a3759adceb6348c1f	\N	\N	\N	\N	\N	f	2026-12-26 11:14:40.708744+00	f	f
1	7716cfed-3000-4180-86ed-c64f579126f3	parse	Parse the query once		main	1	2	0	\N	{}	TODO.md	parse	96b4ea632ab5575d77b099e27a997feb	e3b0c442/abeb66bf	\N	t	done	\N	\N	\N	\N	\N	f	2	1	0	0	eae421e6e6d0552a87b811fb098a747ca6d4285c	ca7b83dfeedd5093d2fc712a755f2c840a679dcc	\N	\N	\N	\N	5c8749c447c2c84b01e01994d1b8d17ecdbb95f7	f	2026-12-26 11:14:39.671645+00	f	f
2	7716cfed-3000-4180-86ed-c64f579126f3	cache	Cache the parsed query	Keep the last 1,000.	main	1	2	1	test -e cache.txt	{}	TODO.md	cache	0e7956e21150c115c8c038350420cfcf	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	code	The coder exited with status 1: Stuck.	f	1	0	0	0	5c8749c447c2c84b01e01994d1b8d17ecdbb95f7	dc9e0af4c67be8dfda028f9601a7c77ed5f06348	\N	\N	\N	\N	\N	f	2026-12-26 11:14:39.92416+00	f	f
8	052fb83f-9c55-4c44-a64e-3a43f7226f80	offer	Do offer		main	\N	2	0	\N	{}	\N	offer	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	a5e51575ff5989f82413602beed6b18f5014b9da	ef49994a8f67a7df243c2eb8c997be1ee2fbc183	\N	\N	\N	\N	\N	f	2026-12-26 11:14:42.378035+00	t	f
9	7716cfed-3000-4180-86ed-c64f579126f3	sort	Do sort		main	\N	2	2097152	\N	{}	\N	sort	\N		\N	t	in_review	dev-main	7905b6a8-1eef-4533-a26d-4f651f92aaf6	review	\N	\N	f	1	0	0	0	5c8749c447c2c84b01e01994d1b8d17ecdbb95f7	9562d84d9bfdb9eb978cac574f17c85afa2845a2	\N	\N	\N	\N	\N	f	2026-12-26 11:14:43.246551+00	f	f
\.
COPY public.tokens (id, name, digest, read_only, created_at) FROM stdin;
1	ci	\\x2a929cf16c0297dcade2e133df5d88f218fd6b67a5078bd6a1e77c539d546f5b	f	2026-12-26 11:14:42.712094+00
\.
COPY public.verdicts (id, task, round, commit, passed, results, at) FROM stdin;
1	1	1	8828cb5b456f035883dda205c5e96eea433239bf	f	[{"gate": "qa", "notes": [], "passed": false, "figures": {}, "summary": "`sh /srv/night/shop/control/check` failed", "findings": [{"line": null, "path": null, "message": "`sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}]}]	2026-12-26 11:14:38.95066+00
2	1	2	ca7b83dfeedd5093d2fc712a755f2c840a679dcc	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 11:14:39.528583+00
3	7	1	806bb656e5e8cf3426f60a1a3759adceb6348c1f	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 11:14:40.708744+00
4	8	1	ef49994a8f67a7df243c2eb8c997be1ee2fbc183	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 11:14:42.026856+00
\.
SELECT pg_catalog.setval('public.agents_id_seq', 3, true);
SELECT pg_catalog.setval('public.approvals_id_seq', 1, true);
SELECT pg_catalog.setval('public.events_id_seq', 56, true);
SELECT pg_catalog.setval('public.logs_id_seq', 7, true);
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
