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
    forge_away_since timestamp with time zone,
    cannot_follow text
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
2	1f31caac-2615-49e0-8696-fa3d7f05e2ff	dev-søk	søk	1	f	f	3	2	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
3	40e3d0ff-8928-4ccb-836f-fffafb99a98f	dev-main	main	1	f	f	3	3	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
1	1f31caac-2615-49e0-8696-fa3d7f05e2ff	dev-main	main	1	f	f	3	2	5000000	awaiting_gate	9	080fe1b9-d793-4496-8193-70918aa0eb9c	\N	\N	\N	\N	0	\N	t
\.
COPY public.approvals (id, project, task, commit, status, at) FROM stdin;
1	1f31caac-2615-49e0-8696-fa3d7f05e2ff	7	49ba06b717a820442fcd29e90ef5e0b5b947dfb1	waiting	2026-12-26 13:43:43.34436+00
\.
COPY public.attempts (id, task, agent, reserved_micros, partial, started_at, ended_at, outcome, reason, counts) FROM stdin;
ea6494f9-d0aa-48c7-b7c4-dd0192b0c2c5	3	dev-søk	5000000	f	2026-12-26 13:43:42.282339+00	2026-12-26 13:43:42.504849+00	blocked	By date, or by score?	f
99976c32-ade6-4952-b40a-c98db4eabc93	1	dev-main	5000000	f	2026-12-26 13:43:42.258766+00	2026-12-26 13:43:42.924686+00	done		f
32b156eb-e84b-4d6f-bf70-34fc6addb92b	2	dev-main	5000000	f	2026-12-26 13:43:42.935784+00	2026-12-26 13:43:43.009316+00	blocked	The coder exited with status 1: Stuck.	t
4363cb45-a4e0-43ed-bd06-e4d56c40f957	7	dev-main	5000000	f	2026-12-26 13:43:43.213222+00	2026-12-26 13:43:43.34436+00	approved		f
a77716f0-21b5-440a-86a5-78c1ff60f179	8	dev-main	5000000	f	2026-12-26 13:43:43.429508+00	2026-12-26 13:43:43.800374+00	approved		f
080fe1b9-d793-4496-8193-70918aa0eb9c	9	dev-main	5000000	f	2026-12-26 13:43:44.082501+00	\N	\N	\N	\N
\.
COPY public.baselines (project, key, value, at) FROM stdin;
1f31caac-2615-49e0-8696-fa3d7f05e2ff	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-63d6bfaf92b9c624	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 13:43:42.84714+00
1f31caac-2615-49e0-8696-fa3d7f05e2ff	e8ecf5339ad0f903aa379ce0248957128a34928b-63d6bfaf92b9c624	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 13:43:42.849592+00
1f31caac-2615-49e0-8696-fa3d7f05e2ff	9683c2d39154cf20d2dcf26501d9d135cf2f86ef-63d6bfaf92b9c624	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 13:43:43.341998+00
40e3d0ff-8928-4ccb-836f-fffafb99a98f	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-4f4ae8e3c7a5bb4d	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 13:43:43.675953+00
40e3d0ff-8928-4ccb-836f-fffafb99a98f	f298c7c0846b56e26aba8493b861bf8b0880efa9-4f4ae8e3c7a5bb4d	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 13:43:43.677972+00
\.
COPY public.bundles (project, commit, prerequisite, data, patch) FROM stdin;
1f31caac-2615-49e0-8696-fa3d7f05e2ff	2de862d41ea46da63b3a423d1b430fe51efdadc8	91b9b6a0c4d334bec21962c8dc625129c85bf122	\\x23207632206769742062756e646c650a2d393162396236613063346433333462656332313936326338646336323531323963383562663132320a3264653836326434316561343664613633623361343233643162343330666535316566646164633820484541440a0a5041434b00000002000000039310789c95cb4d6a03310c40e1bd4fa17d19b064cb3fa5949e219bac6dc9262593b8381e72fd067a82bed5db7c6bb6065102539288dcab6775e29c3647a28e392351452f562d9a9f32db7d41c69a6b2856bc3ae76b13c21c48924a2046ca92b8f69733e5589731e15caead1f3b7c3cffe66b1f52f6cb78ac4fc09813650a44f0665f1919b7dbf75aed9fcc9cc7bcc263402fd398d338eefa0edcb93af476134ebcf968c35653d1adb6984a62cd98bdf905c8d64b64a904789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445151625eb65e494509836de7aeb696fe08c90659d725bb4eaf56563216280400d5291baa35789c2b4acccbe6020005ed01b761e025a0c418a07932700d1acdd8e593adc781c9	\\x64696666202d2d67697420612f72616e6b2e74787420622f72616e6b2e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e336438396261380a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72616e6b2e7478740a4040202d302c30202b312040400a2b72616e6b0a
1f31caac-2615-49e0-8696-fa3d7f05e2ff	f3dd72b5df888ae7448c346a3809acfdab38c9a4	91b9b6a0c4d334bec21962c8dc625129c85bf122	\\x23207632206769742062756e646c650a2d393162396236613063346433333462656332313936326338646336323531323963383562663132320a6633646437326235646638383861653734343863333436613338303961636664616233386339613420484541440a0a5041434b00000002000000049310789c958d416a03310c00ef7e85ef65c1d2da5aab94d237e492b32c5ba4641317c74bbedf405fd039cd6598395af32c2a2b6dba1ae590e246b46eb9d666d0428ecc483149ace27e64b4fbf40c850b49d058d73596a6084ca8b92a610264cda918203a39e6a50f7f966bb363f71fcf3ff9dabbca7ee98ff9e961e38caf03a27f0b2f9cf6dbed7bcef6cfcc9dfbb8fa47f726c3b9533feef5dd1337b642b0a8e5b8c46ab0305a59200520664b1983fb05f78a4b96af06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e52620ac3b3b98f666fba78cdd9bb5b735d79d48d434f7a8227a2282aa92861b87147e9a2b2fafe96ec396b452bb8a2f72cfd55f40f00a0fc2f4c30789c03000000000136789c2b482c2a4ee5020008800226f15b87304f4d3742eac03c5335f7e9d9a490d6f1	\\x64696666202d2d67697420612f70617273652e62616420622f70617273652e6261640a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e653639646532390a64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
1f31caac-2615-49e0-8696-fa3d7f05e2ff	e8947be0ba6dd0e8d54b0440507812336ce8f46b	91b9b6a0c4d334bec21962c8dc625129c85bf122	\\x23207632206769742062756e646c650a2d393162396236613063346433333462656332313936326338646336323531323963383562663132320a6538393437626530626136646430653864353462303434303530373831323333366365386634366220484541440a0a5041434b00000002000000039310789c958f316e032110457b4e411fad04032c335164f90c695c0fc3205b5e9b08b3caf5b3524ee0ff9ad7bce2cfa16a15555a0a81b8ba462e30874ca20e2252ca1e904324c0627e78e8735af285caca4e620d211615f0b4826095159207124ca57900c3fbbcf6612f7cd7b66ff6ebf75fce5b17deaefd354fd66742205801ec873b66a43f1eb739f5cdcc5cfab8db57b78d8731df7d7fd64fdb5030961c17e7282d51c52fa5425c72f407818e03cefc01efbc4b42aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee502000880022654b1d7e9272f0aed7c5df8702c5a781a84aa9f05	\\x64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
1f31caac-2615-49e0-8696-fa3d7f05e2ff	2747d1e0f9e822130992c01a9ef7015cbb0e3928	91b9b6a0c4d334bec21962c8dc625129c85bf122	\\x23207632206769742062756e646c650a2d393162396236613063346433333462656332313936326338646336323531323963383562663132320a3237343764316530663965383232313330393932633031613965663730313563626230653339323820484541440a0a5041434b0000000200000003940f789c958c4d0ac2301046f739c5ec454826fdc98888477021b89e4ca7546c8da629e2ed55f4027eabb778ef2b591534a8f4b5f7c49dedc97a66df92a8c52a50dd3a0cec2bc210cd8db35e0b908b141bb65275de5751051d3528a193066b8724a18ebd4334bc94216538f145fb6584ede30bfb31098f439acb0e5c4b01091b4458d9f78ca4693a97a27f66e6c079562883c27dd1fc84741535e6f7b13ef27cd9c0ede39817c7434a7caa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee50200088002262f3d471d7f3c5eb254c10158d15c4bf2ef312701	\N
1f31caac-2615-49e0-8696-fa3d7f05e2ff	568d80eaef89bbaad371f6185fdb8a0b4511d2c4	2747d1e0f9e822130992c01a9ef7015cbb0e3928	\\x23207632206769742062756e646c650a2d323734376431653066396538323231333039393263303161396566373031356362623065333932380a3536386438306561656638396262616164333731663631383566646238613062343531316432633420484541440a0a5041434b00000002000000039310789c958f316ec3300c45779d427b6180a46c492c8aa267e892999428a48813158a8c5ebf067a82fee90def0d7f0e336f56434bd1e22a6b55699a059b6cc14225306e4539e602eabe65d8637a4a6baa68d0d832110660a602286c2d016e45152c306527c7bcf6e12f72b376ecfeede70f3ef65e64bff6e77cf79838135324f22f70ce957ebf7fcd69ffccdca58f9b7f76df6438f7d98f477d3d2d6cc8b62da882cb1a4359b42458d45255382f4906f70b253d4d3baf06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445172627246aa5e49450943c6a74f6679e79e996fac668c9e6b95bee195f2cdad5045058945c5104537ee285d5456dfdf923d67ad680557f49ea5bf8afe01006b0b2e4235789ccb48cc49e3020005ab01a69849e20e037587e4fb3eaf37fbcd9a80227f8d30	\\x64696666202d2d67697420612f63616368652e74787420622f63616368652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e363866326632330a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f63616368652e7478740a4040202d302c30202b312040400a2b68616c660a
1f31caac-2615-49e0-8696-fa3d7f05e2ff	49ba06b717a820442fcd29e90ef5e0b5b947dfb1	2747d1e0f9e822130992c01a9ef7015cbb0e3928	\\x23207632206769742062756e646c650a2d323734376431653066396538323231333039393263303161396566373031356362623065333932380a3439626130366237313761383230343432666364323965393065663565306235623934376466623120484541440a0a5041434b00000002000000039310789c958b316ec3300c45779d427b6180a464492c8aa267e892999648a48813158a8c5ebf067a82fee5bd37fc39543da7122ab5c0b8c66a048dda89b402366e18d633ac2435f72d431fd3538eb9a182b116220cc04c1550582d03ae75db4003537172cc6b1ffe2237b563f76f3f7ff2b1f72afbb53fe7bbc7cc85981205ff02e75cedf7fbd79cfacf9bbbf471f3cfee4d86739ffd78b4572f1c4290ac0bc64d97281897620916c3d668030b92d4fd02ed104c29a007789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f504545a97989b910554bdeccf8f4a8e1abd1efb260f3db1c657b7345227200a6a82ed337789c2b4acd4bcc4de502000b4802836adfd908d81987e344e25c09ad9c119c20332c22	\\x64696666202d2d67697420612f72656e616d652e74787420622f72656e616d652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e613465633938660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72656e616d652e7478740a4040202d302c30202b312040400a2b72656e616d650a
40e3d0ff-8928-4ccb-836f-fffafb99a98f	5eb666f7b9f1780931f8c610049a738bdbe7c2af	8d9ebbcae83adc1a8ed065470a25254584ee8dc9	\\x23207632206769742062756e646c650a2d386439656262636165383361646331613865643036353437306132353235343538346565386463390a3565623636366637623966313738303933316638633631303034396137333862646265376332616620484541440a0a5041434b00000002000000039310789c958e4d0ac2301046f739c5eca590a6f9991111cfe0a6eb4932a162351253bcbe054fe0b778bccd83af371128863085a4d1fae8bc18cf91d1d214d18fb160d4885a0a937a71936707cc243126169c38a79151b2f6ce06cdc619671d5a11cc89146f7da90d66be4bd956387d7e72596be275a9ef7e8631101a32de4c70d0fb54aa8fc7ad77f93353736d77785728dc94bad6ed998f1084271d380cb473b03ed0c0c432ecaf3366312539abbee8db4daaaa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021d6f9c0b04d25afa718cf1707c2dc88aa0c16f5d6d	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
40e3d0ff-8928-4ccb-836f-fffafb99a98f	b863f4ce49062cf279912cafcd8dae6426d83ab3	8d9ebbcae83adc1a8ed065470a25254584ee8dc9	\\x23207632206769742062756e646c650a2d386439656262636165383361646331613865643036353437306132353235343538346565386463390a6238363366346365343930363263663237393931326361666364386461653634323664383361623320484541440a0a5041434b0000000200000003980e789c958b410ac2301000ef7945ee22a4db24dd8888079f2078de6c36546c8da4297e5fc17ec0390d03d3aa88ce10900736687d745ec05324b4a18fe8bb98311a442399827a519567d39882c4c824d853e28e5092f1ce0e86c081b30ead08260e8ad63696aa6ff490bc4efaf8fec9792a4cd3589676d2dd10100278e8f5ce7c515ce6f9de9afcb9a94bd12567a94a6ddffe4acbe3b0c50f1fa4471baa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021dacab15d16fae205bb12b5fe3b736bb9d054f6891	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
1f31caac-2615-49e0-8696-fa3d7f05e2ff	927c10fb0ec8e55a7ea5c9b790872ca0f891e0b4	2747d1e0f9e822130992c01a9ef7015cbb0e3928	\\x23207632206769742062756e646c650a2d323734376431653066396538323231333039393263303161396566373031356362623065333932380a3932376331306662306563386535356137656135633962373930383732636130663839316530623420484541440a0a5041434b00000002000000039310789c95cb3d8e02310c40e13ea770bf1a29f1e4c75921c419b6a14e1c5b20068242465c7f57da13f0aaaf79738880ab0151b9720dcd7aafd8acc65a89d571c4a4a46b202236cf32e43101934fcd89d52c84e8569b33b275258b26eb02d76a65cd48a6ecf3d2079ccb4d74dfe0f0fec769eb5cb64b7fcd23b894093346f4f065ff32dceff7eb9cf2e166ce7ddce0d541cb30e6a7ef8ff60d445950a25b1ab5b6780e7129c1b74553c935f810519cf9057bd24c79ae06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f5045c5f945256035ff734adf5a2e64b6dbfcb4394feaafd31a59ffe66a003b3a2d0a35789c2bce2f2ae10200064801d3d8ce38a3a0ece066148885d38f21f93801449f1a	\\x64696666202d2d67697420612f736f72742e74787420622f736f72742e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e666636633735650a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f736f72742e7478740a4040202d302c30202b312040400a2b736f72740a
\.
COPY public.costs (id, project, task, attempt, micros, at) FROM stdin;
69e9fb61-cf84-4df1-92fb-1501699f5820	1f31caac-2615-49e0-8696-fa3d7f05e2ff	1	99976c32-ade6-4952-b40a-c98db4eabc93	120000	2026-12-26 13:43:42.533041+00
f8c84b74-0095-4ec1-bd24-74141439c4d0	1f31caac-2615-49e0-8696-fa3d7f05e2ff	1	99976c32-ade6-4952-b40a-c98db4eabc93	120000	2026-12-26 13:43:42.76975+00
\.
COPY public.dependencies (task, after) FROM stdin;
2	1
4	2
\.
COPY public.events (id, project, at, type, actor, agent, task, data) FROM stdin;
1	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.212639+00	task.created	user	\N	parse	{"by": "owner", "message": "Parse the query once"}
2	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.212775+00	task.created	user	\N	cache	{"by": "owner", "message": "Cache the parsed query"}
3	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.212787+00	task.created	user	\N	rank	{"by": "owner", "message": "Rank the results"}
4	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.212796+00	task.created	user	\N	describe	{"by": "owner", "message": "Describe the cache"}
5	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.212807+00	task.created	user	\N	colour	{"by": "owner", "message": "Search by colour"}
6	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.212815+00	task.created	user	\N	export	{"by": "owner", "message": "Export a page"}
7	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.245191+00	task.cancelled	user	\N	colour	{"by": "owner", "message": "Cancelled."}
8	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.253731+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
9	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.253753+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
10	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.253763+00	dev.started	user	dev-søk	\N	{"by": "owner", "message": "Works on the module søk."}
11	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.27664+00	task.claimed	engine	dev-main	parse	{"message": "Claimed by dev-main."}
12	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.27685+00	dev.working	engine	dev-main	parse	{"round": 1, "message": "Round 1 began."}
13	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.290814+00	task.claimed	engine	dev-søk	rank	{"message": "Claimed by dev-søk."}
14	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.290892+00	dev.working	engine	dev-søk	rank	{"round": 1, "message": "Round 1 began."}
15	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.530394+00	task.blocked	engine	dev-søk	rank	{"origin": "model", "reason": "By date, or by score?", "message": "By date, or by score?"}
16	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.53047+00	task.question	engine	dev-søk	rank	{"message": "By date, or by score?", "question": "By date, or by score?"}
17	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.530481+00	dev.blocked	engine	dev-søk	rank	{"counts": false, "reason": "By date, or by score?", "message": "By date, or by score?", "consecutive_blocked": 0}
18	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.543297+00	dev.idle	engine	dev-søk	\N	{"message": "Nothing to claim.", "held_back": null}
19	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.54539+00	pr.opened	engine	dev-main	parse	{"round": 1, "commit": "f3dd72b5df888ae7448c346a3809acfdab38c9a4", "message": "Round 1 is submitted."}
20	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.545431+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 1, "commit": "f3dd72b5df888ae7448c346a3809acfdab38c9a4", "message": "Waiting for the gates."}
21	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.669778+00	pr.gate_changed	gates	dev-main	parse	{"round": 1, "commit": "f3dd72b5df888ae7448c346a3809acfdab38c9a4", "result": "changes_requested", "message": "qa: `sh /srv/night/shop/control/check` failed\\n- `sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}
22	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.685413+00	dev.working	engine	dev-main	parse	{"round": 2, "message": "Round 2 began."}
23	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.772349+00	pr.opened	engine	dev-main	parse	{"round": 2, "commit": "e8947be0ba6dd0e8d54b0440507812336ce8f46b", "message": "Round 2 is submitted."}
24	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.772379+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 2, "commit": "e8947be0ba6dd0e8d54b0440507812336ce8f46b", "message": "Waiting for the gates."}
25	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.854145+00	pr.gate_changed	gates	dev-main	parse	{"round": 2, "commit": "e8947be0ba6dd0e8d54b0440507812336ce8f46b", "result": "approved", "message": "The gates passed."}
26	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.932365+00	task.done	gates	dev-main	parse	{"commit": "2747d1e0f9e822130992c01a9ef7015cbb0e3928", "message": "Landed as 2747d1e0f9."}
27	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.94281+00	task.claimed	engine	dev-main	cache	{"message": "Claimed by dev-main."}
28	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:42.942867+00	dev.working	engine	dev-main	cache	{"round": 1, "message": "Round 1 began."}
29	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.013025+00	task.blocked	engine	dev-main	cache	{"origin": "code", "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck."}
30	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.013056+00	dev.blocked	engine	dev-main	cache	{"counts": true, "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck.", "consecutive_blocked": 1}
31	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.019066+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
32	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.199849+00	project.configured	user	\N	\N	{"by": "owner", "message": "Set autonomy.", "settings": ["autonomy"]}
33	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.210501+00	task.created	user	\N	rename	{"by": "owner", "message": "Do rename"}
34	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.215493+00	task.claimed	engine	dev-main	rename	{"message": "Claimed by dev-main."}
35	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.215556+00	dev.working	engine	dev-main	rename	{"round": 1, "message": "Round 1 began."}
36	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.28268+00	pr.opened	engine	dev-main	rename	{"round": 1, "commit": "49ba06b717a820442fcd29e90ef5e0b5b947dfb1", "message": "Round 1 is submitted."}
37	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.282709+00	dev.awaiting_gate	engine	dev-main	rename	{"round": 1, "commit": "49ba06b717a820442fcd29e90ef5e0b5b947dfb1", "message": "Waiting for the gates."}
38	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.349108+00	pr.gate_changed	gates	dev-main	rename	{"round": 1, "commit": "49ba06b717a820442fcd29e90ef5e0b5b947dfb1", "result": "approved", "message": "The gates passed."}
39	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.349141+00	approval.requested	gates	dev-main	rename	{"commit": "49ba06b717a820442fcd29e90ef5e0b5b947dfb1", "message": "It waits for approval."}
40	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:43.354474+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
41	40e3d0ff-8928-4ccb-836f-fffafb99a98f	2026-12-26 13:43:43.419576+00	task.created	user	\N	offer	{"by": "owner", "message": "Do offer"}
42	40e3d0ff-8928-4ccb-836f-fffafb99a98f	2026-12-26 13:43:43.425342+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
43	40e3d0ff-8928-4ccb-836f-fffafb99a98f	2026-12-26 13:43:43.425363+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
44	40e3d0ff-8928-4ccb-836f-fffafb99a98f	2026-12-26 13:43:43.432514+00	task.claimed	engine	dev-main	offer	{"message": "Claimed by dev-main."}
45	40e3d0ff-8928-4ccb-836f-fffafb99a98f	2026-12-26 13:43:43.432586+00	dev.working	engine	dev-main	offer	{"round": 1, "message": "Round 1 began."}
46	40e3d0ff-8928-4ccb-836f-fffafb99a98f	2026-12-26 13:43:43.599737+00	pr.opened	engine	dev-main	offer	{"round": 1, "commit": "5eb666f7b9f1780931f8c610049a738bdbe7c2af", "message": "Round 1 is submitted."}
52	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:44.078689+00	task.created	user	\N	sort	{"by": "owner", "message": "Do sort"}
47	40e3d0ff-8928-4ccb-836f-fffafb99a98f	2026-12-26 13:43:43.599769+00	dev.awaiting_gate	engine	dev-main	offer	{"round": 1, "commit": "5eb666f7b9f1780931f8c610049a738bdbe7c2af", "message": "Waiting for the gates."}
50	40e3d0ff-8928-4ccb-836f-fffafb99a98f	2026-12-26 13:43:43.807943+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
53	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:44.084551+00	task.claimed	engine	dev-main	sort	{"message": "Claimed by dev-main."}
54	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:44.08461+00	dev.working	engine	dev-main	sort	{"round": 1, "message": "Round 1 began."}
55	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:44.151192+00	pr.opened	engine	dev-main	sort	{"round": 1, "commit": "927c10fb0ec8e55a7ea5c9b790872ca0f891e0b4", "message": "Round 1 is submitted."}
56	1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:43:44.151229+00	dev.awaiting_gate	engine	dev-main	sort	{"round": 1, "commit": "927c10fb0ec8e55a7ea5c9b790872ca0f891e0b4", "message": "Waiting for the gates."}
48	40e3d0ff-8928-4ccb-836f-fffafb99a98f	2026-12-26 13:43:43.682183+00	pr.gate_changed	gates	dev-main	offer	{"round": 1, "commit": "5eb666f7b9f1780931f8c610049a738bdbe7c2af", "result": "approved", "message": "The gates passed."}
49	40e3d0ff-8928-4ccb-836f-fffafb99a98f	2026-12-26 13:43:43.803338+00	pr.pushed	gates	\N	offer	{"branch": "wakeful/task/offer", "commit": "b863f4ce49062cf279912cafcd8dae6426d83ab3", "message": "Pushed to wakeful/task/offer."}
51	40e3d0ff-8928-4ccb-836f-fffafb99a98f	2026-12-26 13:43:43.840398+00	pr.published	gates	\N	offer	{"url": "http://forge.example/owner/project-1000/pull/1", "branch": "wakeful/task/offer", "number": 1, "message": "http://forge.example/owner/project-1000/pull/1"}
\.
COPY public.landings (project, landing, at) FROM stdin;
\.
COPY public.leases (kind, project, subject, token, host, expires_at) FROM stdin;
\.
COPY public.logs (id, task, round, writer, part, text, at) FROM stdin;
1	1	1	69e9fb61-cf84-4df1-92fb-1501699f5820	0	Parsed.\n	2026-12-26 13:43:42.533041+00
2	1	1	618d0ed4-b886-48a8-85c0-a48429b91ed4	0	$ sh /srv/night/shop/control/check\nFAILED: parse.bad exists\n	2026-12-26 13:43:42.659493+00
3	1	2	f8c84b74-0095-4ec1-bd24-74141439c4d0	0	Parsed.\n	2026-12-26 13:43:42.76975+00
4	1	2	8b058a24-5a30-4748-81b6-1a5b07c6cff5	0	$ sh /srv/night/shop/control/check\nTesting the target, to compare.\n	2026-12-26 13:43:42.851582+00
5	2	1	171f19e5-1ba1-463c-bc70-be7db08c0a80	0	Stuck.\n	2026-12-26 13:43:43.009316+00
6	7	1	6e612ed7-2514-43fb-8db8-d46e8fdc0ea6	0	$ sh /srv/night/shop/control/check\n	2026-12-26 13:43:43.34436+00
7	8	1	9385bb4d-9298-4708-9554-39febe302f91	0	$ sh /srv/night/team/control/check\nTesting the target, to compare.\n	2026-12-26 13:43:43.680235+00
\.
COPY public.migrations (name, at) FROM stdin;
0001_initial.sql	2026-12-26 13:43:41.18232+00
0002_forges.sql	2026-12-26 13:43:41.18232+00
0003_tokens.sql	2026-12-26 13:43:41.18232+00
0004_spending.sql	2026-12-26 13:43:41.18232+00
0005_outbox_age.sql	2026-12-26 13:43:41.18232+00
0006_cannot_follow.sql	2026-12-26 13:43:41.18232+00
\.
COPY public.notifications (id, project, url, title, body, tries, failed, due_at) FROM stdin;
\.
COPY public.outbox (id, uid, project, kind, agent, module, task, event, at) FROM stdin;
\.
COPY public.projects (id, name, remote, layers, default_branch, paused, gate_faults, landing_waits, warnings, created_at, aliases, forge_due, forge_away_since, cannot_follow) FROM stdin;
1f31caac-2615-49e0-8696-fa3d7f05e2ff	a-repository	/srv/night/shop/a repository	{"file": {}, "patched": {"test": "sh /srv/night/shop/control/check", "setup": "none", "sandbox": "off", "autonomy": "manual", "coder_command": "sh /srv/night/shop/control/coder"}, "activation": {"max_gate_corrections": 2}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 13:43:41.897243+00	{}	\N	\N	\N
40e3d0ff-8928-4ccb-836f-fffafb99a98f	project-1000	http://forge.example/owner/project-1000.git	{"file": {}, "patched": {"test": "sh /srv/night/team/control/check", "forge": "github", "setup": "none", "deliver": "pr", "sandbox": "off", "forge_url": "http://forge.example", "coder_command": "sh /srv/night/team/control/coder"}, "activation": {}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 13:43:43.408675+00	{}	2026-12-26 14:43:43.534024+00	\N	\N
\.
COPY public.pulls (task, project, "position", branch, state, marker, number, url, also_after, revision, pushing, inside, merged_head, pushed_at, fits_base, shown, heard, must_change, unsettled, problem) FROM stdin;
8	40e3d0ff-8928-4ccb-836f-fffafb99a98f	1	wakeful/task/offer	open	c105b2ee-4eca-4c52-9a42-29dc7e222f85	1	http://forge.example/owner/project-1000/pull/1	{}	{"had": null, "head": "b863f4ce49062cf279912cafcd8dae6426d83ab3", "empty": false, "round": 1, "by_hand": false, "footing": {"holds": {}, "commit": "8d9ebbcae83adc1a8ed065470a25254584ee8dc9", "parent": null}, "results": [{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]}	\N	\N	\N	2026-12-26 13:43:43.800374+00	8d9ebbcae83adc1a8ed065470a25254584ee8dc9	bad2e7eaa8094eb25b512343590ab96b1b83cb5af293b97e26eeef537937e8b6	{}	f	f	\N
\.
COPY public.requests (id, project, kind, arguments, status, message, warnings, commit, at, url) FROM stdin;
\.
COPY public.rounds (id, attempt, task, number, host, worktree, started_at, ended_at, ending, commit) FROM stdin;
5f5b3140-c585-4706-b8ad-be78a85d9194	ea6494f9-d0aa-48c7-b7c4-dd0192b0c2c5	3	1	a-host/3c7797ab	/srv/night/stack/host-one/1f31caac-2615-49e0-8696-fa3d7f05e2ff/worktrees/rank-ea6494f9/tree	2026-12-26 13:43:42.282339+00	2026-12-26 13:43:42.504849+00	asked	2de862d41ea46da63b3a423d1b430fe51efdadc8
69e9fb61-cf84-4df1-92fb-1501699f5820	99976c32-ade6-4952-b40a-c98db4eabc93	1	1	a-host/3c7797ab	/srv/night/stack/host-one/1f31caac-2615-49e0-8696-fa3d7f05e2ff/worktrees/parse-99976c32/tree	2026-12-26 13:43:42.258766+00	2026-12-26 13:43:42.533041+00	finished	f3dd72b5df888ae7448c346a3809acfdab38c9a4
f8c84b74-0095-4ec1-bd24-74141439c4d0	99976c32-ade6-4952-b40a-c98db4eabc93	1	2	a-host/3c7797ab	/srv/night/stack/host-one/1f31caac-2615-49e0-8696-fa3d7f05e2ff/worktrees/parse-99976c32/tree	2026-12-26 13:43:42.675427+00	2026-12-26 13:43:42.76975+00	finished	e8947be0ba6dd0e8d54b0440507812336ce8f46b
171f19e5-1ba1-463c-bc70-be7db08c0a80	32b156eb-e84b-4d6f-bf70-34fc6addb92b	2	1	a-host/3c7797ab	/srv/night/stack/host-one/1f31caac-2615-49e0-8696-fa3d7f05e2ff/worktrees/cache-32b156eb/tree	2026-12-26 13:43:42.935784+00	2026-12-26 13:43:43.009316+00	gave_up	568d80eaef89bbaad371f6185fdb8a0b4511d2c4
a9333a7e-14be-4a14-8f60-f1dd2b0f3a6e	4363cb45-a4e0-43ed-bd06-e4d56c40f957	7	1	a-host/3c7797ab	/srv/night/stack/host-one/1f31caac-2615-49e0-8696-fa3d7f05e2ff/worktrees/rename-4363cb45/tree	2026-12-26 13:43:43.213222+00	2026-12-26 13:43:43.279633+00	finished	49ba06b717a820442fcd29e90ef5e0b5b947dfb1
7ea307a7-907a-4679-a9ae-adcd8de2fc54	a77716f0-21b5-440a-86a5-78c1ff60f179	8	1	a-host/3c7797ab	/srv/night/stack/host-one/40e3d0ff-8928-4ccb-836f-fffafb99a98f/worktrees/offer-a77716f0/tree	2026-12-26 13:43:43.429508+00	2026-12-26 13:43:43.598115+00	finished	5eb666f7b9f1780931f8c610049a738bdbe7c2af
889e2e61-d8dd-4c56-a54d-f7a9b54562e1	080fe1b9-d793-4496-8193-70918aa0eb9c	9	1	a-host/3c7797ab	/srv/night/stack/host-one/1f31caac-2615-49e0-8696-fa3d7f05e2ff/worktrees/sort-080fe1b9/tree	2026-12-26 13:43:44.082501+00	2026-12-26 13:43:44.149239+00	finished	927c10fb0ec8e55a7ea5c9b790872ca0f891e0b4
\.
COPY public.set_aside (id, at, subject, body, reason) FROM stdin;
\.
COPY public.sign_ins (digest, kind, token, expires_at) FROM stdin;
\.
COPY public.spending (project, hour, micros) FROM stdin;
1f31caac-2615-49e0-8696-fa3d7f05e2ff	2026-12-26 13:00:00+00	240000
\.
COPY public.stories (id, project, key, title, description, ready, promoted, source, file_key) FROM stdin;
1	1f31caac-2615-49e0-8696-fa3d7f05e2ff	faster-search	Faster search		t	f	TODO.md	faster-search
2	1f31caac-2615-49e0-8696-fa3d7f05e2ff	export-to-pdf	Export to PDF		f	f	TODO.md	export-to-pdf
\.
COPY public.targets (project, name, built_on, tip) FROM stdin;
1f31caac-2615-49e0-8696-fa3d7f05e2ff	wakeful/integration	91b9b6a0c4d334bec21962c8dc625129c85bf122	2747d1e0f9e822130992c01a9ef7015cbb0e3928
\.
COPY public.tasks (id, project, key, title, description, module, story, priority, "position", check_command, allow, source, file_key, digest, place, file_description, ready, status, agent, attempt, stage, block_origin, block_reason, question, rounds, corrections, conflicts, interruptions, work_base, work_commit, unsaved_round, feedback, note, budget_micros, landed, left_file, changed_at, published, untold) FROM stdin;
4	1f31caac-2615-49e0-8696-fa3d7f05e2ff	describe	Describe the cache		main	1	2	3	\N	{}	TODO.md	describe	d6f94b7a650b177842ae4a53744eb7e1	e3b0c442/abeb66bf	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 13:43:42.188937+00	f	f
6	1f31caac-2615-49e0-8696-fa3d7f05e2ff	export	Export a page		main	2	2	5	\N	{}	TODO.md	export	16d198c68f8e36adb3ae515893c83f45	e3b0c442/28c50a3f	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 13:43:42.188937+00	f	f
5	1f31caac-2615-49e0-8696-fa3d7f05e2ff	colour	Search by colour		main	1	2	4	\N	{}	TODO.md	colour	8689cecf62f2e56f4f5e40eef7ca981b	e3b0c442/abeb66bf	\N	t	cancelled	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 13:43:42.233671+00	f	f
3	1f31caac-2615-49e0-8696-fa3d7f05e2ff	rank	Rank the results		søk	1	1	2	\N	{}	TODO.md	rank	423957fe6a64cc84b6cd243867900408	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	model	By date, or by score?	t	1	0	0	0	91b9b6a0c4d334bec21962c8dc625129c85bf122	2de862d41ea46da63b3a423d1b430fe51efdadc8	\N	\N	\N	\N	\N	f	2026-12-26 13:43:42.504849+00	f	f
7	1f31caac-2615-49e0-8696-fa3d7f05e2ff	rename	Do rename		main	\N	2	1048576	\N	{}	\N	rename	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	2747d1e0f9e822130992c01a9ef7015cbb0e3928	49ba06b717a820442fcd29e90ef5e0b5b947dfb1	\N	\N	\N	\N	\N	f	2026-12-26 13:43:43.34436+00	f	f
1	1f31caac-2615-49e0-8696-fa3d7f05e2ff	parse	Parse the query once		main	1	2	0	\N	{}	TODO.md	parse	96b4ea632ab5575d77b099e27a997feb	e3b0c442/abeb66bf	\N	t	done	\N	\N	\N	\N	\N	f	2	1	0	0	91b9b6a0c4d334bec21962c8dc625129c85bf122	e8947be0ba6dd0e8d54b0440507812336ce8f46b	\N	\N	\N	\N	2747d1e0f9e822130992c01a9ef7015cbb0e3928	f	2026-12-26 13:43:42.924686+00	f	f
2	1f31caac-2615-49e0-8696-fa3d7f05e2ff	cache	Cache the parsed query	Keep the last 1,000.	main	1	2	1	test -e cache.txt	{}	TODO.md	cache	0e7956e21150c115c8c038350420cfcf	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	code	The coder exited with status 1: Stuck.	f	1	0	0	0	2747d1e0f9e822130992c01a9ef7015cbb0e3928	568d80eaef89bbaad371f6185fdb8a0b4511d2c4	\N	\N	\N	\N	\N	f	2026-12-26 13:43:43.009316+00	f	f
8	40e3d0ff-8928-4ccb-836f-fffafb99a98f	offer	Do offer		main	\N	2	0	\N	{}	\N	offer	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	8d9ebbcae83adc1a8ed065470a25254584ee8dc9	5eb666f7b9f1780931f8c610049a738bdbe7c2af	\N	\N	\N	\N	\N	f	2026-12-26 13:43:43.800374+00	t	f
9	1f31caac-2615-49e0-8696-fa3d7f05e2ff	sort	Do sort		main	\N	2	2097152	\N	{}	\N	sort	\N		\N	t	in_review	dev-main	080fe1b9-d793-4496-8193-70918aa0eb9c	review	\N	\N	f	1	0	0	0	2747d1e0f9e822130992c01a9ef7015cbb0e3928	927c10fb0ec8e55a7ea5c9b790872ca0f891e0b4	\N	\N	\N	\N	\N	f	2026-12-26 13:43:44.149239+00	f	f
\.
COPY public.tokens (id, name, digest, read_only, created_at) FROM stdin;
1	ci	\\x9209debd3993a39f9feeca894c10838393db7788f65b480b5686277504958566	f	2026-12-26 13:43:43.956154+00
\.
COPY public.verdicts (id, task, round, commit, passed, results, at) FROM stdin;
1	1	1	f3dd72b5df888ae7448c346a3809acfdab38c9a4	f	[{"gate": "qa", "notes": [], "passed": false, "figures": {}, "summary": "`sh /srv/night/shop/control/check` failed", "findings": [{"line": null, "path": null, "message": "`sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}]}]	2026-12-26 13:43:42.659493+00
2	1	2	e8947be0ba6dd0e8d54b0440507812336ce8f46b	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 13:43:42.851582+00
3	7	1	49ba06b717a820442fcd29e90ef5e0b5b947dfb1	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 13:43:43.34436+00
4	8	1	5eb666f7b9f1780931f8c610049a738bdbe7c2af	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 13:43:43.680235+00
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
