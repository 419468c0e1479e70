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
2	08af358a-cb82-41e9-a70c-0bae6e2897f9	dev-søk	søk	1	f	f	3	2	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
3	8fbba169-41e0-4d23-8643-19be7abf282b	dev-main	main	1	f	f	3	3	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
1	08af358a-cb82-41e9-a70c-0bae6e2897f9	dev-main	main	1	f	f	3	2	5000000	awaiting_gate	9	4226e8a9-7705-4051-b6df-bdb263bec768	\N	\N	\N	\N	0	\N	t
\.
COPY public.approvals (id, project, task, commit, status, at) FROM stdin;
1	08af358a-cb82-41e9-a70c-0bae6e2897f9	7	c2a65274b6376f86d03729dcbdf0952a009b4dec	waiting	2026-12-26 16:42:11.857286+00
\.
COPY public.attempts (id, task, agent, reserved_micros, partial, started_at, ended_at, outcome, reason, counts) FROM stdin;
e87cdf70-6b69-4c63-8e9f-799e00dd9096	3	dev-søk	5000000	f	2026-12-26 16:42:07.538103+00	2026-12-26 16:42:08.339128+00	blocked	By date, or by score?	f
651d7f5f-6e6b-4ea1-9ce3-492781dbbab0	1	dev-main	5000000	f	2026-12-26 16:42:07.441545+00	2026-12-26 16:42:10.382157+00	done		f
8ad54b74-dd0c-4ed6-9fd3-1f1019b066ce	2	dev-main	5000000	f	2026-12-26 16:42:10.472953+00	2026-12-26 16:42:10.781646+00	blocked	The coder exited with status 1: Stuck.	t
2d9cfc05-9351-4eae-bbce-ad422437a972	7	dev-main	5000000	f	2026-12-26 16:42:11.129452+00	2026-12-26 16:42:11.857286+00	approved		f
7fcea2e4-e48f-4bfc-b8d6-a75f29e4f2db	8	dev-main	5000000	f	2026-12-26 16:42:12.518579+00	2026-12-26 16:42:14.815344+00	approved		f
4226e8a9-7705-4051-b6df-bdb263bec768	9	dev-main	5000000	f	2026-12-26 16:42:16.291251+00	\N	\N	\N	\N
\.
COPY public.baselines (project, key, value, at) FROM stdin;
08af358a-cb82-41e9-a70c-0bae6e2897f9	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-77df8e4cfaae6e3b	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 16:42:09.886123+00
08af358a-cb82-41e9-a70c-0bae6e2897f9	e8ecf5339ad0f903aa379ce0248957128a34928b-77df8e4cfaae6e3b	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 16:42:09.897066+00
08af358a-cb82-41e9-a70c-0bae6e2897f9	9683c2d39154cf20d2dcf26501d9d135cf2f86ef-77df8e4cfaae6e3b	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 16:42:11.80611+00
8fbba169-41e0-4d23-8643-19be7abf282b	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-15c9cd55c01ba00a	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 16:42:13.961923+00
8fbba169-41e0-4d23-8643-19be7abf282b	f298c7c0846b56e26aba8493b861bf8b0880efa9-15c9cd55c01ba00a	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275652c2274696d656f7574223a3930302e307d	2026-12-26 16:42:13.967651+00
\.
COPY public.bundles (project, commit, prerequisite, data, patch) FROM stdin;
08af358a-cb82-41e9-a70c-0bae6e2897f9	a533f8f5777f1f0377fe02d1397e179edc104385	982c644b77851dd27e2a32e0e698bfdf09a6a6b9	\\x23207632206769742062756e646c650a2d393832633634346237373835316464323765326133326530653639386266646630396136613662390a6135333366386635373737663166303337376665303264313339376531373965646331303433383520484541440a0a5041434b00000002000000039310789c95cb4d6a03310c40e1bd4fe17d19b0e4ff124aced04dd692259392495c1c0fb97e0b3d41dfeadbbc35556d6e2962691962e710c537ef453d36f13156406408cd8903f34d531fcbd6822d85c0399708229815c9a33a4db57097ee2a254a5c0d1deb3aa6bdd04dfbb1dbd3eb0fe77d34daafe3b93e2ce45abcf31e8b7d73bf9936eef7afb5f49f9bb98c79b3cf613b4d633ec7f190772ba4eac8b50d99f31620d68d9165938490bb30b044f3030a8a4cd3a904789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445151625eb65e494509836de7aeb696fe08c90659d725bb4eaf56563216280400d5291baa35789c2b4acccbe6020005ed01b7b92445dabfae7e320ad21e872ef8306836d1b08a	\\x64696666202d2d67697420612f72616e6b2e74787420622f72616e6b2e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e336438396261380a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72616e6b2e7478740a4040202d302c30202b312040400a2b72616e6b0a
08af358a-cb82-41e9-a70c-0bae6e2897f9	5d4ded25c820e38bde9108d2d1ec25ab7fa7062b	982c644b77851dd27e2a32e0e698bfdf09a6a6b9	\\x23207632206769742062756e646c650a2d393832633634346237373835316464323765326133326530653639386266646630396136613662390a3564346465643235633832306533386264653931303864326431656332356162376661373036326220484541440a0a5041434b00000002000000049310789c95cb3d8e02310c40e13ea748bf1ac9931fc75e21c419b6a176124720068242465c7f57da13f0aaaf7973a85a96221e53f10d096248883e51adda56050acc0e439450c53c65e8635a265730849c12c5b55697d489770a8a4cb9d5062c2898d9c83e2f7dd8b3dcb4ed9b3dbcff71da7a91edd25ff368d7c4e4c17b47f60bfe32a5dfefd739f5c3cd9cfbb8d957b74d86313f7d7fd46f9b093865aa8b48e6254894857c2d8b8f190338172264f30b213e4c18af06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e52620ac3b3b98f666fba78cdd9bb5b735d79d48d434f7a8227a2282aa92861b87147e9a2b2fafe96ec396b452bb8a2f72cfd55f40f00a0fc2f4c30789c03000000000136789c2b482c2a4ee5020008800226705730f380f166831efd000df8fdeed66a2c99a7	\\x64696666202d2d67697420612f70617273652e62616420622f70617273652e6261640a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e653639646532390a64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
08af358a-cb82-41e9-a70c-0bae6e2897f9	1d65b9e8b573ee9ba68b699fbee7d8750189c850	982c644b77851dd27e2a32e0e698bfdf09a6a6b9	\\x23207632206769742062756e646c650a2d393832633634346237373835316464323765326133326530653639386266646630396136613662390a3164363562396538623537336565396261363862363939666265653764383735303138396338353020484541440a0a5041434b00000002000000039310789c95cb416a03310c40d1bd4fe17d19f0481e4b2aa1e40cdd642ddb322999c4c5f190ebb7d013f4afdee6cf61e68dadb40d51b48626015591a45880c8b2d10aac180538bb6f1df6985e184a8a3113f1b6d60a64a008162c09e7565b104d9ab2383de6b50f7fd19bb563f7a7d71fce7b2fba5ffb737ef89584312082f8b7f09b2bfd7eff9ad3feb9b94b1f37ffecbee970eeb31f8ffaee8d8c5aaeeb9222e3122394256f480b290357322e8cee07203c4c03aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee502000880022601443c85d8d8260191962eb3935b09958c4a16a4	\\x64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
08af358a-cb82-41e9-a70c-0bae6e2897f9	3f78569c42953e2690565cf23ba4e4bfa7f33b61	982c644b77851dd27e2a32e0e698bfdf09a6a6b9	\\x23207632206769742062756e646c650a2d393832633634346237373835316464323765326133326530653639386266646630396136613662390a3366373835363963343239353365323639303536356366323362613465346266613766333362363120484541440a0a5041434b0000000200000003940f789c958c410ac2301045f739c5ec454833699311118fe042703d4d27546c9b9aa688b757d10bf8576ff1de2f5904c44b88352271a7236964464741b4b19e6a5719cf68c9f856cd9c652a40de84c6dad6395f575d679c1846235a1af26deca2266eb86949f15afa94e1c23789eb00fbc7178e430a3cf4692907a81c79d488a861a3df53218de3b514f9335327ce8b40e905eeabe427a4298852bf8fed9997db0ee68fa35ee51c4ab2aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee5020008800226d01e2e774d27e318876d1b96c5e16359c392e834	\N
08af358a-cb82-41e9-a70c-0bae6e2897f9	a7bbc98133cd2befc29b4c662bddb7df655ef9d7	3f78569c42953e2690565cf23ba4e4bfa7f33b61	\\x23207632206769742062756e646c650a2d336637383536396334323935336532363930353635636632336261346534626661376633336236310a6137626263393831333363643262656663323962346336363262646462376466363535656639643720484541440a0a5041434b00000002000000039310789c958b416e03210c45f79cc2fb6a24068381aa8a72866eb236602b5126a1228c7afd8ed413e4af9ef4de9f4304441a6a2421cfbe15d69278550e28d89c95acb5644ad516f3c3439e138e3805cad5bb7c448eb20d14aa3a2cecc517e5a8888556c3fbbcf60117be8bee1b7cfdfec379eb95b76b7fcd13ac3127b48868e1c31e33b53f1eb739e5cd9bb9f471875707e561cc77df9fed130e91dc6aed42e8d2e223e35232bac5bb945a9098499bf90326e34c2baf06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445172627246aa5e49450943c6a74f6679e79e996fac668c9e6b95bee195f2cdad5045058945c5104537ee285d5456dfdf923d67ad680557f49ea5bf8afe01006b0b2e4235789ccb48cc49e3020005ab01a686c594cd9cc4d820e7400f56089336477630089f	\\x64696666202d2d67697420612f63616368652e74787420622f63616368652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e363866326632330a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f63616368652e7478740a4040202d302c30202b312040400a2b68616c660a
08af358a-cb82-41e9-a70c-0bae6e2897f9	c2a65274b6376f86d03729dcbdf0952a009b4dec	3f78569c42953e2690565cf23ba4e4bfa7f33b61	\\x23207632206769742062756e646c650a2d336637383536396334323935336532363930353635636632336261346534626661376633336236310a6332613635323734623633373666383664303337323964636264663039353261303039623464656320484541440a0a5041434b00000002000000039310789c958b4b6a03311044f73a85f6614052b73e1d4cf019b2f1ba47eac6c1632bc81a7cfd4cc809529b7a05afe610b1940ad4d0807cc4aac1b5d08e4ad1f946cd433c8696246abe79c8635ad05c62a28a81224848e462fa956065145c95b302acc91bdee7b50f7be19be8bed9d3eb0fce5bafbc5dfb737e589fa98003006fdfdc1153fbfdfe35a7fcf3662e7ddcecb35be561cc67df1feddd62d4352496a548cc0b7a760bb74c8b5021872d23209b1f0f1d4bdfa007789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f504545a97989b910554bdeccf8f4a8e1abd1efb260f3db1c657b7345227200a6a82ed337789c2b4acd4bcc4de502000b480283ed33d8fc991486ca3a7fb9ef209959488bd06c78	\\x64696666202d2d67697420612f72656e616d652e74787420622f72656e616d652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e613465633938660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72656e616d652e7478740a4040202d302c30202b312040400a2b72656e616d650a
8fbba169-41e0-4d23-8643-19be7abf282b	3ebaa1a7278ed4a32fc08d9e6a17102cf3aebaee	8406d6a4bfad2211b6a2225776b62796309abc7b	\\x23207632206769742062756e646c650a2d383430366436613462666164323231316236613232323537373662363237393633303961626337620a3365626161316137323738656434613332666330386439653661313731303263663361656261656520484541440a0a5041434b00000002000000039310789c95cb416a03310c40d1bd4fa17d19b0351e592ea5f40cd9642dd9322999c4c5f190eb37d013f4adfee6cf61060d3397543c47d28d0c495438e65599823656cfecad49763f32ec3e81a3a74a12b549450c414910714b899430655a7d162d499d1cf3d2079ce56aedd8e1e3f9175f7b2fb25ffa637e42489957bfbec09b7f71a5df6edf73da3f3777eee30a8f0e4d8673a77edceb3b4869816ac0a5652b4bdc525e947d5836a4522a56c328ee171f494c57aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021db4e4a170a13a59543bd331b6a632a93ca1a8f165	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
8fbba169-41e0-4d23-8643-19be7abf282b	54f54643510496862c9d640bee8847fb5ea04eab	8406d6a4bfad2211b6a2225776b62796309abc7b	\\x23207632206769742062756e646c650a2d383430366436613462666164323231316236613232323537373662363237393633303961626337620a3534663534363433353130343936383632633964363430626565383834376662356561303465616220484541440a0a5041434b0000000200000003980e789c958b410ac2301000ef7945ee22249b74b311110f3e41f0bc9b26546c8db4297e5fc17ec0390d03d3e69c7581482924431ea5c30cc8c2e4a313422b85c410995c38aa17cff9d93479833db297c23d80b5820c005d08280821a23391250551bcb6a1cefac68f5cd6511fdf3f398f35f138d4a59db40d919c71ce79bd335f54aad3746f2dffb9a94bd5b5943c2bb57dfb2b2f8fc3163f6e984609aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021d713fc75075e492012b21eb5009ca9f389a23d13d	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
08af358a-cb82-41e9-a70c-0bae6e2897f9	9855055f6ab59ca58dea74fd0157e88eae3417b5	3f78569c42953e2690565cf23ba4e4bfa7f33b61	\\x23207632206769742062756e646c650a2d336637383536396334323935336532363930353635636632336261346534626661376633336236310a3938353530353566366162353963613538646561373466643031353765383865616533343137623520484541440a0a5041434b00000002000000039310789c95cb418e02211040d13da7603fe90428a82e26c67886d9b8a60a2a1a5b3148c7ebcf247302ffea6dfe1cad59cf290415164ed5c5a8a13a456612f582615552484424e659467b4c0bba52c22c31e4042d6076099368002eb145d6b22a00a337659f973eecb9dc9aee9b3dbcff71daba94edd25ff368fd9a091c00a0fd727f19e9f7fb75cef6e166ce7ddcecab5b2dc3989fbe3feab77544e85da3a582a42562c94b461f97e02032b06b5cbdf9058b4f4bfeae06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f5045c5f945256035ff734adf5a2e64b6dbfcb4394feaafd31a59ffe66a003b3a2d0a35789c2bce2f2ae10200064801d315594d6c27af55f69042f02fbaf19d642ef18bc4	\\x64696666202d2d67697420612f736f72742e74787420622f736f72742e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e666636633735650a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f736f72742e7478740a4040202d302c30202b312040400a2b736f72740a
\.
COPY public.costs (id, project, task, attempt, micros, at) FROM stdin;
b8097b8d-aab9-4a5a-83dc-35b64022450b	08af358a-cb82-41e9-a70c-0bae6e2897f9	1	651d7f5f-6e6b-4ea1-9ce3-492781dbbab0	120000	2026-12-26 16:42:08.402715+00
e7e7fbd1-6483-442c-b537-7a828d7e8c83	08af358a-cb82-41e9-a70c-0bae6e2897f9	1	651d7f5f-6e6b-4ea1-9ce3-492781dbbab0	120000	2026-12-26 16:42:09.377956+00
\.
COPY public.dependencies (task, after) FROM stdin;
2	1
4	2
\.
COPY public.events (id, project, at, type, actor, agent, task, data) FROM stdin;
1	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.24112+00	task.created	user	\N	parse	{"by": "owner", "message": "Parse the query once"}
2	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.241267+00	task.created	user	\N	cache	{"by": "owner", "message": "Cache the parsed query"}
3	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.241281+00	task.created	user	\N	rank	{"by": "owner", "message": "Rank the results"}
4	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.24129+00	task.created	user	\N	describe	{"by": "owner", "message": "Describe the cache"}
5	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.241299+00	task.created	user	\N	colour	{"by": "owner", "message": "Search by colour"}
6	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.241308+00	task.created	user	\N	export	{"by": "owner", "message": "Export a page"}
7	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.386304+00	task.cancelled	user	\N	colour	{"by": "owner", "message": "Cancelled."}
8	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.429438+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
9	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.429467+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
10	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.429479+00	dev.started	user	dev-søk	\N	{"by": "owner", "message": "Works on the module søk."}
11	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.496617+00	task.claimed	engine	dev-main	parse	{"message": "Claimed by dev-main."}
12	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.496895+00	dev.working	engine	dev-main	parse	{"round": 1, "message": "Round 1 began."}
13	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.60267+00	task.claimed	engine	dev-søk	rank	{"message": "Claimed by dev-søk."}
14	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:07.602802+00	dev.working	engine	dev-søk	rank	{"round": 1, "message": "Round 1 began."}
15	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:08.389347+00	task.blocked	engine	dev-søk	rank	{"origin": "model", "reason": "By date, or by score?", "message": "By date, or by score?"}
16	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:08.389451+00	task.question	engine	dev-søk	rank	{"message": "By date, or by score?", "question": "By date, or by score?"}
17	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:08.389464+00	dev.blocked	engine	dev-søk	rank	{"counts": false, "reason": "By date, or by score?", "message": "By date, or by score?", "consecutive_blocked": 0}
18	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:08.453473+00	pr.opened	engine	dev-main	parse	{"round": 1, "commit": "5d4ded25c820e38bde9108d2d1ec25ab7fa7062b", "message": "Round 1 is submitted."}
19	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:08.453509+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 1, "commit": "5d4ded25c820e38bde9108d2d1ec25ab7fa7062b", "message": "Waiting for the gates."}
20	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:08.484592+00	dev.idle	engine	dev-søk	\N	{"message": "Nothing to claim.", "held_back": null}
21	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:09.048828+00	pr.gate_changed	gates	dev-main	parse	{"round": 1, "commit": "5d4ded25c820e38bde9108d2d1ec25ab7fa7062b", "result": "changes_requested", "message": "qa: `sh /srv/night/shop/control/check` failed\\n- `sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}
22	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:09.087101+00	dev.working	engine	dev-main	parse	{"round": 2, "message": "Round 2 began."}
23	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:09.398631+00	pr.opened	engine	dev-main	parse	{"round": 2, "commit": "1d65b9e8b573ee9ba68b699fbee7d8750189c850", "message": "Round 2 is submitted."}
24	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:09.398664+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 2, "commit": "1d65b9e8b573ee9ba68b699fbee7d8750189c850", "message": "Waiting for the gates."}
25	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:09.926801+00	pr.gate_changed	gates	dev-main	parse	{"round": 2, "commit": "1d65b9e8b573ee9ba68b699fbee7d8750189c850", "result": "approved", "message": "The gates passed."}
26	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:10.4469+00	task.done	gates	dev-main	parse	{"commit": "3f78569c42953e2690565cf23ba4e4bfa7f33b61", "message": "Landed as 3f78569c42."}
27	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:10.504316+00	task.claimed	engine	dev-main	cache	{"message": "Claimed by dev-main."}
28	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:10.504423+00	dev.working	engine	dev-main	cache	{"round": 1, "message": "Round 1 began."}
29	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:10.811852+00	task.blocked	engine	dev-main	cache	{"origin": "code", "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck."}
30	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:10.811895+00	dev.blocked	engine	dev-main	cache	{"counts": true, "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck.", "consecutive_blocked": 1}
31	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:10.844697+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
32	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:10.994182+00	project.configured	user	\N	\N	{"by": "owner", "message": "Set autonomy.", "settings": ["autonomy"]}
33	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:11.100564+00	task.created	user	\N	rename	{"by": "owner", "message": "Do rename"}
34	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:11.162704+00	task.claimed	engine	dev-main	rename	{"message": "Claimed by dev-main."}
35	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:11.162834+00	dev.working	engine	dev-main	rename	{"round": 1, "message": "Round 1 began."}
36	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:11.576161+00	pr.opened	engine	dev-main	rename	{"round": 1, "commit": "c2a65274b6376f86d03729dcbdf0952a009b4dec", "message": "Round 1 is submitted."}
37	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:11.576193+00	dev.awaiting_gate	engine	dev-main	rename	{"round": 1, "commit": "c2a65274b6376f86d03729dcbdf0952a009b4dec", "message": "Waiting for the gates."}
38	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:11.895761+00	pr.gate_changed	gates	dev-main	rename	{"round": 1, "commit": "c2a65274b6376f86d03729dcbdf0952a009b4dec", "result": "approved", "message": "The gates passed."}
39	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:11.895799+00	approval.requested	gates	dev-main	rename	{"commit": "c2a65274b6376f86d03729dcbdf0952a009b4dec", "message": "It waits for approval."}
40	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:11.923237+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
41	8fbba169-41e0-4d23-8643-19be7abf282b	2026-12-26 16:42:12.435407+00	task.created	user	\N	offer	{"by": "owner", "message": "Do offer"}
42	8fbba169-41e0-4d23-8643-19be7abf282b	2026-12-26 16:42:12.49663+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
43	8fbba169-41e0-4d23-8643-19be7abf282b	2026-12-26 16:42:12.496668+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
44	8fbba169-41e0-4d23-8643-19be7abf282b	2026-12-26 16:42:12.555123+00	task.claimed	engine	dev-main	offer	{"message": "Claimed by dev-main."}
45	8fbba169-41e0-4d23-8643-19be7abf282b	2026-12-26 16:42:12.555233+00	dev.working	engine	dev-main	offer	{"round": 1, "message": "Round 1 began."}
46	8fbba169-41e0-4d23-8643-19be7abf282b	2026-12-26 16:42:13.567538+00	pr.opened	engine	dev-main	offer	{"round": 1, "commit": "3ebaa1a7278ed4a32fc08d9e6a17102cf3aebaee", "message": "Round 1 is submitted."}
52	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:16.266506+00	task.created	user	\N	sort	{"by": "owner", "message": "Do sort"}
47	8fbba169-41e0-4d23-8643-19be7abf282b	2026-12-26 16:42:13.567605+00	dev.awaiting_gate	engine	dev-main	offer	{"round": 1, "commit": "3ebaa1a7278ed4a32fc08d9e6a17102cf3aebaee", "message": "Waiting for the gates."}
50	8fbba169-41e0-4d23-8643-19be7abf282b	2026-12-26 16:42:14.872565+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
53	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:16.309264+00	task.claimed	engine	dev-main	sort	{"message": "Claimed by dev-main."}
54	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:16.309358+00	dev.working	engine	dev-main	sort	{"round": 1, "message": "Round 1 began."}
55	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:16.692973+00	pr.opened	engine	dev-main	sort	{"round": 1, "commit": "9855055f6ab59ca58dea74fd0157e88eae3417b5", "message": "Round 1 is submitted."}
56	08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:42:16.693029+00	dev.awaiting_gate	engine	dev-main	sort	{"round": 1, "commit": "9855055f6ab59ca58dea74fd0157e88eae3417b5", "message": "Waiting for the gates."}
48	8fbba169-41e0-4d23-8643-19be7abf282b	2026-12-26 16:42:14.004563+00	pr.gate_changed	gates	dev-main	offer	{"round": 1, "commit": "3ebaa1a7278ed4a32fc08d9e6a17102cf3aebaee", "result": "approved", "message": "The gates passed."}
49	8fbba169-41e0-4d23-8643-19be7abf282b	2026-12-26 16:42:14.84552+00	pr.pushed	gates	\N	offer	{"branch": "wakeful/task/offer", "commit": "54f54643510496862c9d640bee8847fb5ea04eab", "message": "Pushed to wakeful/task/offer."}
51	8fbba169-41e0-4d23-8643-19be7abf282b	2026-12-26 16:42:15.131334+00	pr.published	gates	\N	offer	{"url": "http://forge.example/owner/project-1000/pull/1", "branch": "wakeful/task/offer", "number": 1, "message": "http://forge.example/owner/project-1000/pull/1"}
\.
COPY public.landings (project, landing, at) FROM stdin;
\.
COPY public.leases (kind, project, subject, token, host, expires_at) FROM stdin;
\.
COPY public.logs (id, task, round, writer, part, text, at) FROM stdin;
1	1	1	b8097b8d-aab9-4a5a-83dc-35b64022450b	0	Parsed.\n	2026-12-26 16:42:08.402715+00
2	1	1	dc20a6f7-2228-4cce-a950-612f7ef1a798	0	$ sh /srv/night/shop/control/check\nFAILED: parse.bad exists\n	2026-12-26 16:42:08.999968+00
3	1	2	e7e7fbd1-6483-442c-b537-7a828d7e8c83	0	Parsed.\n	2026-12-26 16:42:09.377956+00
4	1	2	25013f1e-15bf-402d-86bb-88f7296cbece	0	$ sh /srv/night/shop/control/check\nTesting the target, to compare.\n	2026-12-26 16:42:09.912131+00
5	2	1	00082100-6328-47a3-b932-4288d5e796fd	0	Stuck.\n	2026-12-26 16:42:10.781646+00
6	7	1	36a29b9e-ea07-4acd-a04b-4ef9f60f526d	0	$ sh /srv/night/shop/control/check\n	2026-12-26 16:42:11.857286+00
7	8	1	9cd6e0e3-0008-4d61-8784-4f6b1c68baa7	0	$ sh /srv/night/team/control/check\nTesting the target, to compare.\n	2026-12-26 16:42:13.976434+00
\.
COPY public.migrations (name, at) FROM stdin;
0001_initial.sql	2026-12-26 16:42:01.73415+00
0002_forges.sql	2026-12-26 16:42:01.73415+00
0003_tokens.sql	2026-12-26 16:42:01.73415+00
0004_spending.sql	2026-12-26 16:42:01.73415+00
0005_outbox_age.sql	2026-12-26 16:42:01.73415+00
0006_cannot_follow.sql	2026-12-26 16:42:01.73415+00
\.
COPY public.notifications (id, project, url, title, body, tries, failed, due_at) FROM stdin;
\.
COPY public.outbox (id, uid, project, kind, agent, module, task, event, at) FROM stdin;
\.
COPY public.projects (id, name, remote, layers, default_branch, paused, gate_faults, landing_waits, warnings, created_at, aliases, forge_due, forge_away_since, cannot_follow) FROM stdin;
08af358a-cb82-41e9-a70c-0bae6e2897f9	a-repository	/srv/night/shop/a repository	{"file": {}, "patched": {"test": "sh /srv/night/shop/control/check", "setup": "none", "sandbox": "off", "autonomy": "manual", "coder_command": "sh /srv/night/shop/control/coder"}, "activation": {"max_gate_corrections": 2}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 16:42:05.225126+00	{}	\N	\N	\N
8fbba169-41e0-4d23-8643-19be7abf282b	project-1000	http://forge.example/owner/project-1000.git	{"file": {}, "patched": {"test": "sh /srv/night/team/control/check", "forge": "github", "setup": "none", "deliver": "pr", "sandbox": "off", "forge_url": "http://forge.example", "coder_command": "sh /srv/night/team/control/coder"}, "activation": {}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 16:42:12.271823+00	{}	2026-12-26 17:42:13.25894+00	\N	\N
\.
COPY public.pulls (task, project, "position", branch, state, marker, number, url, also_after, revision, pushing, inside, merged_head, pushed_at, fits_base, shown, heard, must_change, unsettled, problem) FROM stdin;
8	8fbba169-41e0-4d23-8643-19be7abf282b	1	wakeful/task/offer	open	8ef0ccd3-2709-46f1-bc45-ba3426e85634	1	http://forge.example/owner/project-1000/pull/1	{}	{"had": null, "head": "54f54643510496862c9d640bee8847fb5ea04eab", "empty": false, "round": 1, "by_hand": false, "footing": {"holds": {}, "commit": "8406d6a4bfad2211b6a2225776b62796309abc7b", "parent": null}, "results": [{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]}	\N	\N	\N	2026-12-26 16:42:14.815344+00	8406d6a4bfad2211b6a2225776b62796309abc7b	a1e5d96cac0b2ee0daa208d4c8974f7415468916ea283948723b441406dbfbbd	{}	f	f	\N
\.
COPY public.requests (id, project, kind, arguments, status, message, warnings, commit, at, url) FROM stdin;
\.
COPY public.rounds (id, attempt, task, number, host, worktree, started_at, ended_at, ending, commit) FROM stdin;
daee0a0c-2bb7-4159-b2bd-d6217fdb1bd5	e87cdf70-6b69-4c63-8e9f-799e00dd9096	3	1	a-host/1eb92e3c	/srv/night/stack/host-one/08af358a-cb82-41e9-a70c-0bae6e2897f9/worktrees/rank-e87cdf70/tree	2026-12-26 16:42:07.538103+00	2026-12-26 16:42:08.339128+00	asked	a533f8f5777f1f0377fe02d1397e179edc104385
b8097b8d-aab9-4a5a-83dc-35b64022450b	651d7f5f-6e6b-4ea1-9ce3-492781dbbab0	1	1	a-host/1eb92e3c	/srv/night/stack/host-one/08af358a-cb82-41e9-a70c-0bae6e2897f9/worktrees/parse-651d7f5f/tree	2026-12-26 16:42:07.441545+00	2026-12-26 16:42:08.402715+00	finished	5d4ded25c820e38bde9108d2d1ec25ab7fa7062b
e7e7fbd1-6483-442c-b537-7a828d7e8c83	651d7f5f-6e6b-4ea1-9ce3-492781dbbab0	1	2	a-host/1eb92e3c	/srv/night/stack/host-one/08af358a-cb82-41e9-a70c-0bae6e2897f9/worktrees/parse-651d7f5f/tree	2026-12-26 16:42:09.070716+00	2026-12-26 16:42:09.377956+00	finished	1d65b9e8b573ee9ba68b699fbee7d8750189c850
00082100-6328-47a3-b932-4288d5e796fd	8ad54b74-dd0c-4ed6-9fd3-1f1019b066ce	2	1	a-host/1eb92e3c	/srv/night/stack/host-one/08af358a-cb82-41e9-a70c-0bae6e2897f9/worktrees/cache-8ad54b74/tree	2026-12-26 16:42:10.472953+00	2026-12-26 16:42:10.781646+00	gave_up	a7bbc98133cd2befc29b4c662bddb7df655ef9d7
45fb26ae-8e57-41a0-ad79-e98904d7434a	2d9cfc05-9351-4eae-bbce-ad422437a972	7	1	a-host/1eb92e3c	/srv/night/stack/host-one/08af358a-cb82-41e9-a70c-0bae6e2897f9/worktrees/rename-2d9cfc05/tree	2026-12-26 16:42:11.129452+00	2026-12-26 16:42:11.561008+00	finished	c2a65274b6376f86d03729dcbdf0952a009b4dec
acf16d12-f9ec-4579-b801-526ccd2de24a	7fcea2e4-e48f-4bfc-b8d6-a75f29e4f2db	8	1	a-host/1eb92e3c	/srv/night/stack/host-one/8fbba169-41e0-4d23-8643-19be7abf282b/worktrees/offer-7fcea2e4/tree	2026-12-26 16:42:12.518579+00	2026-12-26 16:42:13.560633+00	finished	3ebaa1a7278ed4a32fc08d9e6a17102cf3aebaee
088610e8-d3c5-46a9-9614-2034b3b0ebd1	4226e8a9-7705-4051-b6df-bdb263bec768	9	1	a-host/1eb92e3c	/srv/night/stack/host-one/08af358a-cb82-41e9-a70c-0bae6e2897f9/worktrees/sort-4226e8a9/tree	2026-12-26 16:42:16.291251+00	2026-12-26 16:42:16.673619+00	finished	9855055f6ab59ca58dea74fd0157e88eae3417b5
\.
COPY public.set_aside (id, at, subject, body, reason) FROM stdin;
\.
COPY public.sign_ins (digest, kind, token, expires_at) FROM stdin;
\.
COPY public.spending (project, hour, micros) FROM stdin;
08af358a-cb82-41e9-a70c-0bae6e2897f9	2026-12-26 16:00:00+00	240000
\.
COPY public.stories (id, project, key, title, description, ready, promoted, source, file_key) FROM stdin;
1	08af358a-cb82-41e9-a70c-0bae6e2897f9	faster-search	Faster search		t	f	TODO.md	faster-search
2	08af358a-cb82-41e9-a70c-0bae6e2897f9	export-to-pdf	Export to PDF		f	f	TODO.md	export-to-pdf
\.
COPY public.targets (project, name, built_on, tip) FROM stdin;
08af358a-cb82-41e9-a70c-0bae6e2897f9	wakeful/integration	982c644b77851dd27e2a32e0e698bfdf09a6a6b9	3f78569c42953e2690565cf23ba4e4bfa7f33b61
\.
COPY public.tasks (id, project, key, title, description, module, story, priority, "position", check_command, allow, source, file_key, digest, place, file_description, ready, status, agent, attempt, stage, block_origin, block_reason, question, rounds, corrections, conflicts, interruptions, work_base, work_commit, unsaved_round, feedback, note, budget_micros, landed, left_file, changed_at, published, untold) FROM stdin;
4	08af358a-cb82-41e9-a70c-0bae6e2897f9	describe	Describe the cache		main	1	2	3	\N	{}	TODO.md	describe	d6f94b7a650b177842ae4a53744eb7e1	e3b0c442/abeb66bf	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 16:42:07.12436+00	f	f
6	08af358a-cb82-41e9-a70c-0bae6e2897f9	export	Export a page		main	2	2	5	\N	{}	TODO.md	export	16d198c68f8e36adb3ae515893c83f45	e3b0c442/28c50a3f	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 16:42:07.12436+00	f	f
5	08af358a-cb82-41e9-a70c-0bae6e2897f9	colour	Search by colour		main	1	2	4	\N	{}	TODO.md	colour	8689cecf62f2e56f4f5e40eef7ca981b	e3b0c442/abeb66bf	\N	t	cancelled	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 16:42:07.332111+00	f	f
3	08af358a-cb82-41e9-a70c-0bae6e2897f9	rank	Rank the results		søk	1	1	2	\N	{}	TODO.md	rank	423957fe6a64cc84b6cd243867900408	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	model	By date, or by score?	t	1	0	0	0	982c644b77851dd27e2a32e0e698bfdf09a6a6b9	a533f8f5777f1f0377fe02d1397e179edc104385	\N	\N	\N	\N	\N	f	2026-12-26 16:42:08.339128+00	f	f
7	08af358a-cb82-41e9-a70c-0bae6e2897f9	rename	Do rename		main	\N	2	1048576	\N	{}	\N	rename	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	3f78569c42953e2690565cf23ba4e4bfa7f33b61	c2a65274b6376f86d03729dcbdf0952a009b4dec	\N	\N	\N	\N	\N	f	2026-12-26 16:42:11.857286+00	f	f
1	08af358a-cb82-41e9-a70c-0bae6e2897f9	parse	Parse the query once		main	1	2	0	\N	{}	TODO.md	parse	96b4ea632ab5575d77b099e27a997feb	e3b0c442/abeb66bf	\N	t	done	\N	\N	\N	\N	\N	f	2	1	0	0	982c644b77851dd27e2a32e0e698bfdf09a6a6b9	1d65b9e8b573ee9ba68b699fbee7d8750189c850	\N	\N	\N	\N	3f78569c42953e2690565cf23ba4e4bfa7f33b61	f	2026-12-26 16:42:10.382157+00	f	f
2	08af358a-cb82-41e9-a70c-0bae6e2897f9	cache	Cache the parsed query	Keep the last 1,000.	main	1	2	1	test -e cache.txt	{}	TODO.md	cache	0e7956e21150c115c8c038350420cfcf	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	code	The coder exited with status 1: Stuck.	f	1	0	0	0	3f78569c42953e2690565cf23ba4e4bfa7f33b61	a7bbc98133cd2befc29b4c662bddb7df655ef9d7	\N	\N	\N	\N	\N	f	2026-12-26 16:42:10.781646+00	f	f
8	8fbba169-41e0-4d23-8643-19be7abf282b	offer	Do offer		main	\N	2	0	\N	{}	\N	offer	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	8406d6a4bfad2211b6a2225776b62796309abc7b	3ebaa1a7278ed4a32fc08d9e6a17102cf3aebaee	\N	\N	\N	\N	\N	f	2026-12-26 16:42:14.815344+00	t	f
9	08af358a-cb82-41e9-a70c-0bae6e2897f9	sort	Do sort		main	\N	2	2097152	\N	{}	\N	sort	\N		\N	t	in_review	dev-main	4226e8a9-7705-4051-b6df-bdb263bec768	review	\N	\N	f	1	0	0	0	3f78569c42953e2690565cf23ba4e4bfa7f33b61	9855055f6ab59ca58dea74fd0157e88eae3417b5	\N	\N	\N	\N	\N	f	2026-12-26 16:42:16.673619+00	f	f
\.
COPY public.tokens (id, name, digest, read_only, created_at) FROM stdin;
1	ci	\\xa54421cec09eb37cc39dbfdd6fe46b58b3c7740bf10ed5588ce71810153cbfcc	f	2026-12-26 16:42:15.56077+00
\.
COPY public.verdicts (id, task, round, commit, passed, results, at) FROM stdin;
1	1	1	5d4ded25c820e38bde9108d2d1ec25ab7fa7062b	f	[{"gate": "qa", "notes": [], "passed": false, "figures": {}, "summary": "`sh /srv/night/shop/control/check` failed", "findings": [{"line": null, "path": null, "message": "`sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}]}]	2026-12-26 16:42:08.999968+00
2	1	2	1d65b9e8b573ee9ba68b699fbee7d8750189c850	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 16:42:09.912131+00
3	7	1	c2a65274b6376f86d03729dcbdf0952a009b4dec	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 16:42:11.857286+00
4	8	1	3ebaa1a7278ed4a32fc08d9e6a17102cf3aebaee	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 16:42:13.976434+00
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
