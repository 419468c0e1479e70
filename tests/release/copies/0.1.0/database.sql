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
2	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	dev-søk	søk	1	f	f	3	2	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
3	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	dev-main	main	1	f	f	3	3	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
1	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	dev-main	main	1	f	f	3	2	5000000	awaiting_gate	9	91637701-e56b-441f-9182-88ae836c89b3	\N	\N	\N	\N	0	\N	t
\.
COPY public.approvals (id, project, task, commit, status, at) FROM stdin;
1	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	7	78141cdf0d8f533c07503a140b3d3d604ae8c44b	waiting	2026-12-26 10:52:55.897558+00
\.
COPY public.attempts (id, task, agent, reserved_micros, partial, started_at, ended_at, outcome, reason, counts) FROM stdin;
e820c6f5-a70e-4bb9-9274-4ff93e9bf45f	3	dev-søk	5000000	f	2026-12-26 10:52:54.173561+00	2026-12-26 10:52:54.626031+00	blocked	By date, or by score?	f
b26d7714-8ced-4059-ba47-a6a30a40361e	1	dev-main	5000000	f	2026-12-26 10:52:54.1458+00	2026-12-26 10:52:55.243948+00	done		f
79933fec-e0c8-4818-97af-33d62b6bed77	2	dev-main	5000000	f	2026-12-26 10:52:55.266418+00	2026-12-26 10:52:55.438907+00	blocked	The coder exited with status 1: Stuck.	t
c5d0a5c4-7a3c-4d0a-888e-5f2484dff32b	7	dev-main	5000000	f	2026-12-26 10:52:55.595094+00	2026-12-26 10:52:55.897558+00	approved		f
9626c50a-1fdf-4db2-b205-49edff57bbb9	8	dev-main	5000000	f	2026-12-26 10:52:56.132558+00	2026-12-26 10:52:57.098636+00	approved		f
91637701-e56b-441f-9182-88ae836c89b3	9	dev-main	5000000	f	2026-12-26 10:52:57.531497+00	\N	\N	\N	\N
\.
COPY public.baselines (project, key, value, at) FROM stdin;
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-9022750d7d04f544	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 10:52:55.135931+00
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	e8ecf5339ad0f903aa379ce0248957128a34928b-9022750d7d04f544	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 10:52:55.141379+00
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	9683c2d39154cf20d2dcf26501d9d135cf2f86ef-9022750d7d04f544	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 10:52:55.873349+00
69cb8228-12fd-4b26-bc4e-bcb93f2684f7	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-836a4df8957a9e96	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 10:52:56.844734+00
69cb8228-12fd-4b26-bc4e-bcb93f2684f7	f298c7c0846b56e26aba8493b861bf8b0880efa9-836a4df8957a9e96	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 10:52:56.846982+00
\.
COPY public.bundles (project, commit, prerequisite, data, patch) FROM stdin;
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	0c5269d094a27a405d652d7c246bcf59d9f98102	1204744ce36344a9a9f915c2f616c041320f2330	\\x23207632206769742062756e646c650a2d313230343734346365333633343461396139663931356332663631366330343133323066323333300a3063353236396430393461323761343035643635326437633234366263663539643966393831303220484541440a0a5041434b00000002000000049310789c95cb4d6a03310c40e1bd4fe17d1990258d6c955072866eb2d6f887944ce2e278c8f55be809fa56dfe6cd51ab57cb4612333549b07214a1984aa92d5448ac8ac2ab7131f76da33ea60f081c997325216653d3a661cdd82448060e84d090089c1df3da87bfd8adb663f7a7d71fce7bcfb65ffb737ef8103561428aecdfe03797fbfdfe3567fde7e62e7ddcfcb3fb66c3b9cf7e3ccabbdf481413d012d1c2c2c0b6a8e0b604cba96c81a516763f2b794a7daf06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e52620ac3b3b98f666fba78cdd9bb5b735d79d48d434f7a8227a2282aa92861b87147e9a2b2fafe96ec396b452bb8a2f72cfd55f40f00a0fc2f4c30789c03000000000136789c2b482c2a4ee50200088002261a5a8aeb2f7cb24fedfe6d3d7ee26983f77a5577	\\x64696666202d2d67697420612f70617273652e62616420622f70617273652e6261640a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e653639646532390a64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	caaa9c72dadba71b39305f35623a8f3f3feee4a1	1204744ce36344a9a9f915c2f616c041320f2330	\\x23207632206769742062756e646c650a2d313230343734346365333633343461396139663931356332663631366330343133323066323333300a6361616139633732646164626137316233393330356633353632336138663366336665656534613120484541440a0a5041434b00000002000000039310789c95cb3d6a03311040e15ea7501f16343f9256c1049f218debd9d10807afad206bf1f513c809f2aaaf797398f9ac29e2aa1962db385652a26a845a29c602881bb0861ac07dcbb0c7f4808133b31a25629622a515888a2d41d2c040181a120527c7bcf6e12f72b376ecfef4fac379ef2afbb53fe787875c565c9132fbb7f09bd37ebf7fcd69ffdcdca58f9b7f76df6438f7d98f477df71b0254435e404c162e989722b12e51b91228354de87e001acc4ae2a904789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445151625eb65e494509836de7aeb696fe08c90659d725bb4eaf56563216280400d5291baa35789c2b4acccbe6020005ed01b73e315ed89c1f074b391e0672f961b55e9142e453	\\x64696666202d2d67697420612f72616e6b2e74787420622f72616e6b2e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e336438396261380a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72616e6b2e7478740a4040202d302c30202b312040400a2b72616e6b0a
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	36467ec5c8fa8d8e16efa62f227dd0fcd8e9f7d8	1204744ce36344a9a9f915c2f616c041320f2330	\\x23207632206769742062756e646c650a2d313230343734346365333633343461396139663931356332663631366330343133323066323333300a3336343637656335633866613864386531366566613632663232376464306663643865396637643820484541440a0a5041434b00000002000000039310789c958f316ec3300c0077bd427b618022698b2c8aa26fc892999629a48813158a8c7cbf01fa82de74cb0d37ba7b74f1526722b50daa029951d6e2802c3ae78462c48ab2861feb7e1f312170662e4e0b319b9a564d73c1baa4a5002742a84804c18e71693d9eedeaf5d8e3c7f34fbef6566cbfb4c7f88c29aba020658e6ff0229476bb7d8fe1ffccc2b9f56b7cb458ad87706ac77d7b8f49f3e252f3b45a968941e7695d7c9b30d7d79fa89843f8053cd54b05aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee502000880022657b6db4745fd907d5ede8116f5bafebc8389d0e0	\\x64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	d96e9a36bd2f2b740d75a3bd2ce1314f5c46d807	1204744ce36344a9a9f915c2f616c041320f2330	\\x23207632206769742062756e646c650a2d313230343734346365333633343461396139663931356332663631366330343133323066323333300a6439366539613336626432663262373430643735613362643263653133313466356334366438303720484541440a0a5041434b0000000200000003940f789c958c41aa02311005f73945ef4548ba3393b48878041782eb36bfc37c1c8d663288b757d10bf856b5a87aadaa82464db92362f9b3992d8950e0a4167de42e388c429e311ecd55aa5e1a38b43e789f947af25e5838b3eb12e6def5c97a476833125923731b4a85839c34cf23acef1fd88e25c93894a96dc0058e189142070bfb9a49e57cfe6f4d7fcccc4eeaa4d00685dbacf501e592d498efc7722fd36905d7b7639e1e604989aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee502000880022644b0061dab3791f1ef18e387f98b6f9186b0a096	\N
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	74fa2324312f6964753b30e0092ea535002e9db7	d96e9a36bd2f2b740d75a3bd2ce1314f5c46d807	\\x23207632206769742062756e646c650a2d643936653961333662643266326237343064373561336264326365313331346635633436643830370a3734666132333234333132663639363437353362333065303039326561353335303032653964623720484541440a0a5041434b00000002000000039310789c958b3b6a433110007b9d62fbf040ff4f08216770e37a77b58b839fad20ebe1ebc7901364aa9962d61401911eb464c911632754aae8145390d0bd95a64c2d57b6647e70ca7d416f591a864cddaba7126d2f09c3ab585c705113c7dcab2d068f751913ce78153d76f878fec9d73e18f7cb78ac4f70a5555f7d2809deec0bc3e376fb5e4bfeb999f39857780c509cc69cc671efefe03ad59a5cdca227b745a9792347bc696ea132b3207af30bbd5f4e44af06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445172627246aa5e49450943c6a74f6679e79e996fac668c9e6b95bee195f2cdad5045058945c5104537ee285d5456dfdf923d67ad680557f49ea5bf8afe01006b0b2e4235789ccb48cc49e3020005ab01a622a19cf5f3057a843807775285239b4abf5cc6ac	\\x64696666202d2d67697420612f63616368652e74787420622f63616368652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e363866326632330a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f63616368652e7478740a4040202d302c30202b312040400a2b68616c660a
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	78141cdf0d8f533c07503a140b3d3d604ae8c44b	d96e9a36bd2f2b740d75a3bd2ce1314f5c46d807	\\x23207632206769742062756e646c650a2d643936653961333662643266326237343064373561336264326365313331346635633436643830370a3738313431636466306438663533336330373530336131343062336433643630346165386334346220484541440a0a5041434b00000002000000039310789c958f316e432110447b4e411f7d095816d828b27c8634ae171664cbdf26c27ce5fa41ca093ccdcc2ba67873d4aa2924284e802cfad29c1127ab021a2b241670414ba136f5c3a33ea7160a95184216d75c8ede48448645a55ab0be61f14192898a8f79ed435ff85edbb1ebafdfff71de7be1fdda5ff3a46da4e4928388fac3aca8d21f8fdb9cf5cd9bbaf471d7afae1b0fa5befbf1944f0d192413f386cb60f3c066cbe8694374896c6d6649aa3f8acd4c6da007789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f504545a97989b910554bdeccf8f4a8e1abd1efb260f3db1c657b7345227200a6a82ed337789c2b4acd4bcc4de502000b48028396f1f750c5b2dbcecedffb48fb0ec429ea143294	\\x64696666202d2d67697420612f72656e616d652e74787420622f72656e616d652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e613465633938660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72656e616d652e7478740a4040202d302c30202b312040400a2b72656e616d650a
69cb8228-12fd-4b26-bc4e-bcb93f2684f7	0f9975344012f594a531479f9247811b7d91796f	7b287cbe0d92ba4b697e69487f7b7329a8fbf493	\\x23207632206769742062756e646c650a2d376232383763626530643932626134623639376536393438376637623733323961386662663439330a3066393937353334343031326635393461353331343739663932343738313162376439313739366620484541440a0a5041434b00000002000000039310789c95cb416e02310c40d17d4e913d1a29e364121b5555cfc086b59db105622055c888eb17a927e0affee68daeea0d086ba9015396252b6416c6445130cf62280131a831b95feefa18be0860a9a26125104e92a968a684c58a9408c468626fef781f97d6fd996f6afbe6bf5efff3b3b5cadba53dc7b79f0b2120c492fd21bc73b5ddefd731f443e6ceaddffcb379e3eedca9ed8ff5e891169435c509e6685362e48917ab1304e4302b28ade6fe00865f4cd1aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021d7ef7656097c776a82524835e9543f544b1ccb847	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
69cb8228-12fd-4b26-bc4e-bcb93f2684f7	181bada2dc8768162912b99d9c3d747e5e916323	7b287cbe0d92ba4b697e69487f7b7329a8fbf493	\\x23207632206769742062756e646c650a2d376232383763626530643932626134623639376536393438376637623733323961386662663439330a3138316261646132646338373638313632393132623939643963336437343765356539313633323320484541440a0a5041434b0000000200000003980e789c95cb410ac2301085e17d4e91bd08691a33131171e11104d73371864a5b236d8ad7b7602fe05bfd3cf8ea2462d527cc901d86c887283e121386d432c68615d9213a514ae64d93bcaa05f60899c53d92670a1c13484c014181a1f5895059576f68a95d99ec9d7ad165b0a7cf2f2e43c9347465ae67db40428fbe8568776e9dc9651c9fb5ca9fcc5c8b2daa3219b3b9fd8de6feb89d5fcffb46aeaa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021d8c79425e7942337f9624fae9e0d4071db585df25	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	d60bdb13473e8ccef8013fce4e281cfd3453e717	d96e9a36bd2f2b740d75a3bd2ce1314f5c46d807	\\x23207632206769742062756e646c650a2d643936653961333662643266326237343064373561336264326365313331346635633436643830370a6436306264623133343733653863636566383031336663653465323831636664333435336537313720484541440a0a5041434b00000002000000039310789c958b496a03311000ef7a85ee61404b6b0b21e40dbef8dcea05078fad206bf0f763c80b52a7aa43ad29627d4f212875ea891d8006769a7bafa49e72285a35a65a2b991f9c725f965b968631770e1a7a01c725617c15898f1e341164aeae183cd6654c7bc6abe8b1db8fe79f7ced8370bf8cc7fab4beb41a6a88a5d837f7c2d0b8ddbed7927f6ee63ce6d53e86559cc69cc671e7772b0cd2b1c48d21cb064edcd6c9e3468da962020f8dcc2f25c74de6ae06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f5045c5f945256035ff734adf5a2e64b6dbfcb4394feaafd31a59ffe66a003b3a2d0a35789c2bce2f2ae10200064801d32a59da3ae72fe9a1255d3a0721fea8bf18bc9b35	\\x64696666202d2d67697420612f736f72742e74787420622f736f72742e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e666636633735650a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f736f72742e7478740a4040202d302c30202b312040400a2b736f72740a
\.
COPY public.costs (id, project, task, attempt, micros, at) FROM stdin;
b3692803-72a1-404a-962b-1ac8db146ed4	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	1	b26d7714-8ced-4059-ba47-a6a30a40361e	120000	2026-12-26 10:52:54.557098+00
1976e8f7-ba78-4095-b6ed-27f9ce898ae0	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	1	b26d7714-8ced-4059-ba47-a6a30a40361e	120000	2026-12-26 10:52:54.987764+00
\.
COPY public.dependencies (task, after) FROM stdin;
2	1
4	2
\.
COPY public.events (id, project, at, type, actor, agent, task, data) FROM stdin;
1	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:53.998733+00	task.created	user	\N	parse	{"by": "owner", "message": "Parse the query once"}
2	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:53.998924+00	task.created	user	\N	cache	{"by": "owner", "message": "Cache the parsed query"}
3	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:53.998943+00	task.created	user	\N	rank	{"by": "owner", "message": "Rank the results"}
4	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:53.99896+00	task.created	user	\N	describe	{"by": "owner", "message": "Describe the cache"}
5	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:53.998973+00	task.created	user	\N	colour	{"by": "owner", "message": "Search by colour"}
6	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:53.998987+00	task.created	user	\N	export	{"by": "owner", "message": "Export a page"}
7	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.121907+00	task.cancelled	user	\N	colour	{"by": "owner", "message": "Cancelled."}
8	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.137412+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
9	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.137435+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
10	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.137446+00	dev.started	user	dev-søk	\N	{"by": "owner", "message": "Works on the module søk."}
11	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.166797+00	task.claimed	engine	dev-main	parse	{"message": "Claimed by dev-main."}
12	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.167006+00	dev.working	engine	dev-main	parse	{"round": 1, "message": "Round 1 began."}
13	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.199034+00	task.claimed	engine	dev-søk	rank	{"message": "Claimed by dev-søk."}
14	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.199112+00	dev.working	engine	dev-søk	rank	{"round": 1, "message": "Round 1 began."}
15	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.588709+00	pr.opened	engine	dev-main	parse	{"round": 1, "commit": "0c5269d094a27a405d652d7c246bcf59d9f98102", "message": "Round 1 is submitted."}
16	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.58876+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 1, "commit": "0c5269d094a27a405d652d7c246bcf59d9f98102", "message": "Waiting for the gates."}
17	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.637309+00	task.blocked	engine	dev-søk	rank	{"origin": "model", "reason": "By date, or by score?", "message": "By date, or by score?"}
18	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.637353+00	task.question	engine	dev-søk	rank	{"message": "By date, or by score?", "question": "By date, or by score?"}
19	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.637372+00	dev.blocked	engine	dev-søk	rank	{"counts": false, "reason": "By date, or by score?", "message": "By date, or by score?", "consecutive_blocked": 0}
20	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.663641+00	dev.idle	engine	dev-søk	\N	{"message": "Nothing to claim.", "held_back": null}
21	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.868587+00	pr.gate_changed	gates	dev-main	parse	{"round": 1, "commit": "0c5269d094a27a405d652d7c246bcf59d9f98102", "result": "changes_requested", "message": "qa: `sh /srv/night/shop/control/check` failed\\n- `sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}
22	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.881119+00	dev.working	engine	dev-main	parse	{"round": 2, "message": "Round 2 began."}
23	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.989979+00	pr.opened	engine	dev-main	parse	{"round": 2, "commit": "36467ec5c8fa8d8e16efa62f227dd0fcd8e9f7d8", "message": "Round 2 is submitted."}
24	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:54.990006+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 2, "commit": "36467ec5c8fa8d8e16efa62f227dd0fcd8e9f7d8", "message": "Waiting for the gates."}
25	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.15054+00	pr.gate_changed	gates	dev-main	parse	{"round": 2, "commit": "36467ec5c8fa8d8e16efa62f227dd0fcd8e9f7d8", "result": "approved", "message": "The gates passed."}
26	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.257521+00	task.done	gates	dev-main	parse	{"commit": "d96e9a36bd2f2b740d75a3bd2ce1314f5c46d807", "message": "Landed as d96e9a36bd."}
27	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.276038+00	task.claimed	engine	dev-main	cache	{"message": "Claimed by dev-main."}
28	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.27609+00	dev.working	engine	dev-main	cache	{"round": 1, "message": "Round 1 began."}
29	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.454398+00	task.blocked	engine	dev-main	cache	{"origin": "code", "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck."}
30	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.454504+00	dev.blocked	engine	dev-main	cache	{"counts": true, "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck.", "consecutive_blocked": 1}
31	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.475109+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
32	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.563628+00	project.configured	user	\N	\N	{"by": "owner", "message": "Set autonomy.", "settings": ["autonomy"]}
33	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.582559+00	task.created	user	\N	rename	{"by": "owner", "message": "Do rename"}
34	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.604788+00	task.claimed	engine	dev-main	rename	{"message": "Claimed by dev-main."}
35	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.604861+00	dev.working	engine	dev-main	rename	{"round": 1, "message": "Round 1 began."}
36	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.733982+00	pr.opened	engine	dev-main	rename	{"round": 1, "commit": "78141cdf0d8f533c07503a140b3d3d604ae8c44b", "message": "Round 1 is submitted."}
37	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.734012+00	dev.awaiting_gate	engine	dev-main	rename	{"round": 1, "commit": "78141cdf0d8f533c07503a140b3d3d604ae8c44b", "message": "Waiting for the gates."}
38	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.922063+00	pr.gate_changed	gates	dev-main	rename	{"round": 1, "commit": "78141cdf0d8f533c07503a140b3d3d604ae8c44b", "result": "approved", "message": "The gates passed."}
39	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.92214+00	approval.requested	gates	dev-main	rename	{"commit": "78141cdf0d8f533c07503a140b3d3d604ae8c44b", "message": "It waits for approval."}
40	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:55.933999+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
41	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	2026-12-26 10:52:56.119584+00	task.created	user	\N	offer	{"by": "owner", "message": "Do offer"}
42	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	2026-12-26 10:52:56.127669+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
43	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	2026-12-26 10:52:56.12769+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
44	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	2026-12-26 10:52:56.139388+00	task.claimed	engine	dev-main	offer	{"message": "Claimed by dev-main."}
45	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	2026-12-26 10:52:56.139449+00	dev.working	engine	dev-main	offer	{"round": 1, "message": "Round 1 began."}
46	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	2026-12-26 10:52:56.625048+00	pr.opened	engine	dev-main	offer	{"round": 1, "commit": "0f9975344012f594a531479f9247811b7d91796f", "message": "Round 1 is submitted."}
52	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:57.517823+00	task.created	user	\N	sort	{"by": "owner", "message": "Do sort"}
47	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	2026-12-26 10:52:56.625081+00	dev.awaiting_gate	engine	dev-main	offer	{"round": 1, "commit": "0f9975344012f594a531479f9247811b7d91796f", "message": "Waiting for the gates."}
50	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	2026-12-26 10:52:57.118771+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
53	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:57.536089+00	task.claimed	engine	dev-main	sort	{"message": "Claimed by dev-main."}
54	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:57.536166+00	dev.working	engine	dev-main	sort	{"round": 1, "message": "Round 1 began."}
55	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:57.691474+00	pr.opened	engine	dev-main	sort	{"round": 1, "commit": "d60bdb13473e8ccef8013fce4e281cfd3453e717", "message": "Round 1 is submitted."}
56	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:52:57.691507+00	dev.awaiting_gate	engine	dev-main	sort	{"round": 1, "commit": "d60bdb13473e8ccef8013fce4e281cfd3453e717", "message": "Waiting for the gates."}
48	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	2026-12-26 10:52:56.865696+00	pr.gate_changed	gates	dev-main	offer	{"round": 1, "commit": "0f9975344012f594a531479f9247811b7d91796f", "result": "approved", "message": "The gates passed."}
49	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	2026-12-26 10:52:57.107762+00	pr.pushed	gates	\N	offer	{"branch": "wakeful/task/offer", "commit": "181bada2dc8768162912b99d9c3d747e5e916323", "message": "Pushed to wakeful/task/offer."}
51	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	2026-12-26 10:52:57.18323+00	pr.published	gates	\N	offer	{"url": "http://forge.example/owner/project-1000/pull/1", "branch": "wakeful/task/offer", "number": 1, "message": "http://forge.example/owner/project-1000/pull/1"}
\.
COPY public.landings (project, landing, at) FROM stdin;
\.
COPY public.leases (kind, project, subject, token, host, expires_at) FROM stdin;
\.
COPY public.logs (id, task, round, writer, part, text, at) FROM stdin;
1	1	1	b3692803-72a1-404a-962b-1ac8db146ed4	0	Parsed.\n	2026-12-26 10:52:54.557098+00
2	1	1	3f26e119-98ca-4488-a89c-0cc0b1a2db3a	0	$ sh /srv/night/shop/control/check\nFAILED: parse.bad exists\n	2026-12-26 10:52:54.860385+00
3	1	2	1976e8f7-ba78-4095-b6ed-27f9ce898ae0	0	Parsed.\n	2026-12-26 10:52:54.987764+00
4	1	2	91ab3bb7-22c8-4125-9155-de350f38c8a3	0	$ sh /srv/night/shop/control/check\nTesting the target, to compare.\n	2026-12-26 10:52:55.147308+00
5	2	1	1db88514-42b1-4e86-b1bc-f6938ccceaa2	0	Stuck.\n	2026-12-26 10:52:55.438907+00
6	7	1	b7d7e28b-ae72-4d81-9fdd-5d1b0ff041a9	0	$ sh /srv/night/shop/control/check\n	2026-12-26 10:52:55.897558+00
7	8	1	a99464e9-9bc7-471c-8de7-baafa2754078	0	$ sh /srv/night/team/control/check\nTesting the target, to compare.\n	2026-12-26 10:52:56.857847+00
\.
COPY public.migrations (name, at) FROM stdin;
0001_initial.sql	2026-12-26 10:52:51.707294+00
0002_forges.sql	2026-12-26 10:52:51.707294+00
0003_tokens.sql	2026-12-26 10:52:51.707294+00
0004_spending.sql	2026-12-26 10:52:51.707294+00
0005_outbox_age.sql	2026-12-26 10:52:51.707294+00
\.
COPY public.notifications (id, project, url, title, body, tries, failed, due_at) FROM stdin;
\.
COPY public.outbox (id, uid, project, kind, agent, module, task, event, at) FROM stdin;
\.
COPY public.projects (id, name, remote, layers, default_branch, paused, gate_faults, landing_waits, warnings, created_at, aliases, forge_due, forge_away_since) FROM stdin;
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	a-repository	/srv/night/shop/a repository	{"file": {}, "patched": {"test": "sh /srv/night/shop/control/check", "setup": "none", "sandbox": "off", "autonomy": "manual", "coder_command": "sh /srv/night/shop/control/coder"}, "activation": {"max_gate_corrections": 2}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 10:52:53.397829+00	{}	\N	\N
69cb8228-12fd-4b26-bc4e-bcb93f2684f7	project-1000	http://forge.example/owner/project-1000.git	{"file": {}, "patched": {"test": "sh /srv/night/team/control/check", "forge": "github", "setup": "none", "deliver": "pr", "sandbox": "off", "forge_url": "http://forge.example", "coder_command": "sh /srv/night/team/control/coder"}, "activation": {}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 10:52:56.089037+00	{}	2026-12-26 11:52:56.448451+00	\N
\.
COPY public.pulls (task, project, "position", branch, state, marker, number, url, also_after, revision, pushing, pushed_at, fits_base, shown, heard, must_change, unsettled, problem) FROM stdin;
8	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	1	wakeful/task/offer	open	b2f71bc3-470d-47ed-9795-2af30814bf9e	1	http://forge.example/owner/project-1000/pull/1	{}	{"head": "181bada2dc8768162912b99d9c3d747e5e916323", "empty": false, "round": 1, "by_hand": false, "footing": {"holds": {}, "commit": "7b287cbe0d92ba4b697e69487f7b7329a8fbf493", "parent": null}, "results": [{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]}	\N	2026-12-26 10:52:57.098636+00	7b287cbe0d92ba4b697e69487f7b7329a8fbf493	5252b6504cce12dd88b1e9a1a051bce226fdefae08cc86210c10caee03ec6892	{}	f	f	\N
\.
COPY public.requests (id, project, kind, arguments, status, message, warnings, commit, at, url) FROM stdin;
\.
COPY public.rounds (id, attempt, task, number, host, worktree, started_at, ended_at, ending, commit) FROM stdin;
b3692803-72a1-404a-962b-1ac8db146ed4	b26d7714-8ced-4059-ba47-a6a30a40361e	1	1	a-host/3ba863c7	/srv/night/stack/host-one/dcfcd0d3-f067-4df7-abf9-bbd75561b92e/worktrees/parse-b26d7714/tree	2026-12-26 10:52:54.1458+00	2026-12-26 10:52:54.557098+00	finished	0c5269d094a27a405d652d7c246bcf59d9f98102
b211de24-1aea-4927-9a5d-5c4d31c3fc62	e820c6f5-a70e-4bb9-9274-4ff93e9bf45f	3	1	a-host/3ba863c7	/srv/night/stack/host-one/dcfcd0d3-f067-4df7-abf9-bbd75561b92e/worktrees/rank-e820c6f5/tree	2026-12-26 10:52:54.173561+00	2026-12-26 10:52:54.626031+00	asked	caaa9c72dadba71b39305f35623a8f3f3feee4a1
1976e8f7-ba78-4095-b6ed-27f9ce898ae0	b26d7714-8ced-4059-ba47-a6a30a40361e	1	2	a-host/3ba863c7	/srv/night/stack/host-one/dcfcd0d3-f067-4df7-abf9-bbd75561b92e/worktrees/parse-b26d7714/tree	2026-12-26 10:52:54.875096+00	2026-12-26 10:52:54.987764+00	finished	36467ec5c8fa8d8e16efa62f227dd0fcd8e9f7d8
1db88514-42b1-4e86-b1bc-f6938ccceaa2	79933fec-e0c8-4818-97af-33d62b6bed77	2	1	a-host/3ba863c7	/srv/night/stack/host-one/dcfcd0d3-f067-4df7-abf9-bbd75561b92e/worktrees/cache-79933fec/tree	2026-12-26 10:52:55.266418+00	2026-12-26 10:52:55.438907+00	gave_up	74fa2324312f6964753b30e0092ea535002e9db7
3b3db9aa-5f2f-43a0-b549-552891ef0265	c5d0a5c4-7a3c-4d0a-888e-5f2484dff32b	7	1	a-host/3ba863c7	/srv/night/stack/host-one/dcfcd0d3-f067-4df7-abf9-bbd75561b92e/worktrees/rename-c5d0a5c4/tree	2026-12-26 10:52:55.595094+00	2026-12-26 10:52:55.729118+00	finished	78141cdf0d8f533c07503a140b3d3d604ae8c44b
8958bd43-213f-4a8a-a5fc-208a01e2e9df	9626c50a-1fdf-4db2-b205-49edff57bbb9	8	1	a-host/3ba863c7	/srv/night/stack/host-one/69cb8228-12fd-4b26-bc4e-bcb93f2684f7/worktrees/offer-9626c50a/tree	2026-12-26 10:52:56.132558+00	2026-12-26 10:52:56.622078+00	finished	0f9975344012f594a531479f9247811b7d91796f
ed4eba73-d46e-40e0-bc1a-c9dc8a54149c	91637701-e56b-441f-9182-88ae836c89b3	9	1	a-host/3ba863c7	/srv/night/stack/host-one/dcfcd0d3-f067-4df7-abf9-bbd75561b92e/worktrees/sort-91637701/tree	2026-12-26 10:52:57.531497+00	2026-12-26 10:52:57.688602+00	finished	d60bdb13473e8ccef8013fce4e281cfd3453e717
\.
COPY public.set_aside (id, at, subject, body, reason) FROM stdin;
\.
COPY public.sign_ins (digest, kind, token, expires_at) FROM stdin;
\.
COPY public.spending (project, hour, micros) FROM stdin;
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	2026-12-26 10:00:00+00	240000
\.
COPY public.stories (id, project, key, title, description, ready, promoted, source, file_key) FROM stdin;
1	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	faster-search	Faster search		t	f	TODO.md	faster-search
2	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	export-to-pdf	Export to PDF		f	f	TODO.md	export-to-pdf
\.
COPY public.targets (project, name, built_on, tip) FROM stdin;
dcfcd0d3-f067-4df7-abf9-bbd75561b92e	wakeful/integration	1204744ce36344a9a9f915c2f616c041320f2330	d96e9a36bd2f2b740d75a3bd2ce1314f5c46d807
\.
COPY public.tasks (id, project, key, title, description, module, story, priority, "position", check_command, allow, source, file_key, digest, place, file_description, ready, status, agent, attempt, stage, block_origin, block_reason, question, rounds, corrections, conflicts, interruptions, work_base, work_commit, unsaved_round, feedback, note, budget_micros, landed, left_file, changed_at, published, untold) FROM stdin;
4	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	describe	Describe the cache		main	1	2	3	\N	{}	TODO.md	describe	d6f94b7a650b177842ae4a53744eb7e1	e3b0c442/abeb66bf	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 10:52:53.960946+00	f	f
6	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	export	Export a page		main	2	2	5	\N	{}	TODO.md	export	16d198c68f8e36adb3ae515893c83f45	e3b0c442/28c50a3f	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 10:52:53.960946+00	f	f
5	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	colour	Search by colour		main	1	2	4	\N	{}	TODO.md	colour	8689cecf62f2e56f4f5e40eef7ca981b	e3b0c442/abeb66bf	\N	t	cancelled	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 10:52:54.084104+00	f	f
3	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	rank	Rank the results		søk	1	1	2	\N	{}	TODO.md	rank	423957fe6a64cc84b6cd243867900408	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	model	By date, or by score?	t	1	0	0	0	1204744ce36344a9a9f915c2f616c041320f2330	caaa9c72dadba71b39305f35623a8f3f3feee4a1	\N	\N	\N	\N	\N	f	2026-12-26 10:52:54.626031+00	f	f
7	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	rename	Do rename		main	\N	2	1048576	\N	{}	\N	rename	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	d96e9a36bd2f2b740d75a3bd2ce1314f5c46d807	78141cdf0d8f533c07503a140b3d3d604ae8c44b	\N	\N	\N	\N	\N	f	2026-12-26 10:52:55.897558+00	f	f
1	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	parse	Parse the query once		main	1	2	0	\N	{}	TODO.md	parse	96b4ea632ab5575d77b099e27a997feb	e3b0c442/abeb66bf	\N	t	done	\N	\N	\N	\N	\N	f	2	1	0	0	1204744ce36344a9a9f915c2f616c041320f2330	36467ec5c8fa8d8e16efa62f227dd0fcd8e9f7d8	\N	\N	\N	\N	d96e9a36bd2f2b740d75a3bd2ce1314f5c46d807	f	2026-12-26 10:52:55.243948+00	f	f
2	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	cache	Cache the parsed query	Keep the last 1,000.	main	1	2	1	test -e cache.txt	{}	TODO.md	cache	0e7956e21150c115c8c038350420cfcf	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	code	The coder exited with status 1: Stuck.	f	1	0	0	0	d96e9a36bd2f2b740d75a3bd2ce1314f5c46d807	74fa2324312f6964753b30e0092ea535002e9db7	\N	\N	\N	\N	\N	f	2026-12-26 10:52:55.438907+00	f	f
8	69cb8228-12fd-4b26-bc4e-bcb93f2684f7	offer	Do offer		main	\N	2	0	\N	{}	\N	offer	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	7b287cbe0d92ba4b697e69487f7b7329a8fbf493	0f9975344012f594a531479f9247811b7d91796f	\N	\N	\N	\N	\N	f	2026-12-26 10:52:57.098636+00	t	f
9	dcfcd0d3-f067-4df7-abf9-bbd75561b92e	sort	Do sort		main	\N	2	2097152	\N	{}	\N	sort	\N		\N	t	in_review	dev-main	91637701-e56b-441f-9182-88ae836c89b3	review	\N	\N	f	1	0	0	0	d96e9a36bd2f2b740d75a3bd2ce1314f5c46d807	d60bdb13473e8ccef8013fce4e281cfd3453e717	\N	\N	\N	\N	\N	f	2026-12-26 10:52:57.688602+00	f	f
\.
COPY public.tokens (id, name, digest, read_only, created_at) FROM stdin;
1	ci	\\xb040d11878c5faeb3cc7c5e52e659f634904afab72fab075d34c81856c1a20a4	f	2026-12-26 10:52:57.333159+00
\.
COPY public.verdicts (id, task, round, commit, passed, results, at) FROM stdin;
1	1	1	0c5269d094a27a405d652d7c246bcf59d9f98102	f	[{"gate": "qa", "notes": [], "passed": false, "figures": {}, "summary": "`sh /srv/night/shop/control/check` failed", "findings": [{"line": null, "path": null, "message": "`sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}]}]	2026-12-26 10:52:54.860385+00
2	1	2	36467ec5c8fa8d8e16efa62f227dd0fcd8e9f7d8	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 10:52:55.147308+00
3	7	1	78141cdf0d8f533c07503a140b3d3d604ae8c44b	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 10:52:55.897558+00
4	8	1	0f9975344012f594a531479f9247811b7d91796f	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 10:52:56.857847+00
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
