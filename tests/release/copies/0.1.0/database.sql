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
2	30960638-4396-488d-a7b2-408b2b05f703	dev-søk	søk	1	f	f	3	2	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
3	1071926c-e66e-4d58-a57a-4d6b7c32e88e	dev-main	main	1	f	f	3	3	5000000	idle	\N	\N	f	\N	\N	\N	0	\N	t
1	30960638-4396-488d-a7b2-408b2b05f703	dev-main	main	1	f	f	3	2	5000000	awaiting_gate	9	49a914f1-0c0a-42c3-ae13-bbf7699e82eb	\N	\N	\N	\N	0	\N	t
\.
COPY public.approvals (id, project, task, commit, status, at) FROM stdin;
1	30960638-4396-488d-a7b2-408b2b05f703	7	b55d7834af900a57832e60e115f30c6874f69890	waiting	2026-12-26 10:40:34.961418+00
\.
COPY public.attempts (id, task, agent, reserved_micros, partial, started_at, ended_at, outcome, reason, counts) FROM stdin;
004a0c39-329a-44c1-b735-e80d8c156462	3	dev-søk	5000000	f	2026-12-26 10:40:33.845441+00	2026-12-26 10:40:34.069887+00	blocked	By date, or by score?	f
0270f354-8e16-4ba9-a939-584928e361be	1	dev-main	5000000	f	2026-12-26 10:40:33.820633+00	2026-12-26 10:40:34.548174+00	done		f
1e418eec-1195-4bf3-978c-ce0750bf2978	2	dev-main	5000000	f	2026-12-26 10:40:34.560128+00	2026-12-26 10:40:34.672459+00	blocked	The coder exited with status 1: Stuck.	t
47f2cdee-25fa-4bfb-8fce-622266e9aa7d	7	dev-main	5000000	f	2026-12-26 10:40:34.777588+00	2026-12-26 10:40:34.961418+00	approved		f
80f30afd-f53f-4197-b786-5e7d8a6ee543	8	dev-main	5000000	f	2026-12-26 10:40:35.09704+00	2026-12-26 10:40:35.720058+00	approved		f
49a914f1-0c0a-42c3-ae13-bbf7699e82eb	9	dev-main	5000000	f	2026-12-26 10:40:36.211946+00	\N	\N	\N	\N
\.
COPY public.baselines (project, key, value, at) FROM stdin;
30960638-4396-488d-a7b2-408b2b05f703	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-2ae73c6f9f40ac21	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 10:40:34.469442+00
30960638-4396-488d-a7b2-408b2b05f703	e8ecf5339ad0f903aa379ce0248957128a34928b-2ae73c6f9f40ac21	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 10:40:34.472925+00
30960638-4396-488d-a7b2-408b2b05f703	9683c2d39154cf20d2dcf26501d9d135cf2f86ef-2ae73c6f9f40ac21	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f73686f702f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 10:40:34.95591+00
1071926c-e66e-4d58-a57a-4d6b7c32e88e	619cc188b92dc9dd2bec95a8d8f93225be5ea19a-4b31c378b3cbd73a	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 10:40:35.514061+00
1071926c-e66e-4d58-a57a-4d6b7c32e88e	f298c7c0846b56e26aba8493b861bf8b0880efa9-4b31c378b3cbd73a	\\x7b22636f6d6d616e64223a227368202f7372762f6e696768742f7465616d2f636f6e74726f6c2f636865636b222c22737461747573223a302c226f7574707574223a22222c227465737473223a6e756c6c2c227365745f7570223a747275652c2273746f726564223a747275657d	2026-12-26 10:40:35.517863+00
\.
COPY public.bundles (project, commit, prerequisite, data, patch) FROM stdin;
30960638-4396-488d-a7b2-408b2b05f703	01e2289688917c11b53678c817bc1bfaa5afbebe	e118a47b619dad4a4ef88b4995ee9b46f22c2a2b	\\x23207632206769742062756e646c650a2d653131386134376236313964616434613465663838623439393565653962343666323263326132620a3031653232383936383839313763313162353336373863383137626331626661613561666265626520484541440a0a5041434b00000002000000049310789c958f316ec3300c45779d827b61c09268922a8aa267e892999228a48813158a8c5ebf067a82fee90def0d7f0e33485a341297d848d60d9928b2d46acddb2a985220dc14abba6f1df69860de8b2267f2a96a45456b22f91437b394915a082568c84e8f79ed032e7ab376ecf0f6f3071f7b2fba5ffb73be83e724413c458497f59c2bfd7eff9ad3fe99b94b1f377876683a9cfbecc7a3be422954324b5e2a95b860165cceabbab4bcb10f618dcce27e01778e4cdeaf06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e52620ac3b3b98f666fba78cdd9bb5b735d79d48d434f7a8227a2282aa92861b87147e9a2b2fafe96ec396b452bb8a2f72cfd55f40f00a0fc2f4c30789c03000000000136789c2b482c2a4ee5020008800226e1d700317f04f058dd22d82e48379edf51667407	\\x64696666202d2d67697420612f70617273652e62616420622f70617273652e6261640a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e653639646532390a64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
30960638-4396-488d-a7b2-408b2b05f703	ec39d279c1ee0b870a76e94d2956bd81eeeceec8	e118a47b619dad4a4ef88b4995ee9b46f22c2a2b	\\x23207632206769742062756e646c650a2d653131386134376236313964616434613465663838623439393565653962343666323263326132620a6563333964323739633165653062383730613736653934643239353662643831656565636565633820484541440a0a5041434b00000002000000039310789c95cb418e02211040d13da7603fe9842a0a1a26c67886d9b82ea8221a5b3148c7ebcf247302ffea6dfe1caa76ad3160aa2b84562888afde8b7aace243c8805880aa1307e6c9431fd32a40625a4b842c2cc4a42da5423907d55c2836c48a8cc5f03e2f7dd833dfb4ed9b3dbcff71da7ae5edd25ff36861cd0913444ff6cbfd656abfdfaf73ea879b39f771b3af6e1b0f637efafe906f9b584a68800be41816528c0b579005348bcb89bd83607e0141694c23a904789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445151625eb65e494509836de7aeb696fe08c90659d725bb4eaf56563216280400d5291baa35789c2b4acccbe6020005ed01b78343092d65f4520ac504f06aea33fb3324f7f1fa	\\x64696666202d2d67697420612f72616e6b2e74787420622f72616e6b2e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e336438396261380a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72616e6b2e7478740a4040202d302c30202b312040400a2b72616e6b0a
30960638-4396-488d-a7b2-408b2b05f703	68b9ff85039885b463be7d7c166d141cf6787db9	e118a47b619dad4a4ef88b4995ee9b46f22c2a2b	\\x23207632206769742062756e646c650a2d653131386134376236313964616434613465663838623439393565653962343666323263326132620a3638623966663835303339383835623436336265376437633136366431343163663637383764623920484541440a0a5041434b00000002000000039310789c958f316e032110007b5e416f9d04cb1eec5a519437b871bdc0225b3e9b0873f2f763292ff054d34c3173a85a252d6d0d81a5bac62e8884c4451d20f19a3c900464a06c7e65e8635af59e04538e9eab5414d44694917955e58cb1011410c846f679e9c39ee5a66ddfecd7eb5f7eb65e64bbf4e7fcb63e3101f918d01edc1b53fafd7e9d533fccccb98f9b7d76db641873eafba31e6dc9d9bf2768d15661c1186191e079c93155a1e6d417357f6af04cd7aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee50200088002260e7d407766318d2110d42f4ca8515824450d32cd	\\x64696666202d2d67697420612f70617273652e74787420622f70617273652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e643864633232640a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f70617273652e7478740a4040202d302c30202b312040400a2b70617273650a
30960638-4396-488d-a7b2-408b2b05f703	c4dc4f69d110561994eca88951d830c87479b2a3	e118a47b619dad4a4ef88b4995ee9b46f22c2a2b	\\x23207632206769742062756e646c650a2d653131386134376236313964616434613465663838623439393565653962343666323263326132620a6334646334663639643131303536313939346563613838393531643833306338373437396232613320484541440a0a5041434b0000000200000003940f789c958c4d0ac2301046f739c5ec45687edace8888477021b89ea4132ab64d4d53c4dbabe805fc566ff1de57b208084a88b5b5c45d15a9b2ccb6a52095714875ab0db27564d0ab99b34c05446b64d7fa4653c79d632711d13ba25a84bc6ba231c1b0f18ad7d2a70c17be495c07d83fbe701c52e0a14f4b39806e090deac63ad854efa990c6f15a8afc99a913e745a0f402f755f213d21444a9dfc7f6cccb6d07f3c7512f2d4e4b1faa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f0000dc1e8536789c2b482c2a4ee50200088002260b3839024ee6f8976a5df936b0dc35a9e47c563a	\N
30960638-4396-488d-a7b2-408b2b05f703	6dd128a691bfc7345aadea251314cb3df6725272	c4dc4f69d110561994eca88951d830c87479b2a3	\\x23207632206769742062756e646c650a2d633464633466363964313130353631393934656361383839353164383330633837343739623261330a3664643132386136393162666337333435616164656132353133313463623364663637323532373220484541440a0a5041434b00000002000000039310789c958e3b6a433110007b9d427d78a0cfeab321849cc18debd56a17073f5b41d6c3d78f2127c854d30ccc9a2256a4472d593210f446da2a79a51425f6e004951be6caae991f9a725f96a13368c6eebd4bd9238230d58ac9f71a1dd702055ba068e8589731ed99aea2c76e3f9e7ff2b50fa6fd321eebd3fa8235549f23d837f7c2f0b8ddbed7927f66e63ce6d53e86559ac69cc671efef16326aa3cc9ba2f71b14761bb2842dbed6734a1a0482f90541e94d12af06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445172627246aa5e49450943c6a74f6679e79e996fac668c9e6b95bee195f2cdad5045058945c5104537ee285d5456dfdf923d67ad680557f49ea5bf8afe01006b0b2e4235789ccb48cc49e3020005ab01a641fb5c560cdc32c105f40ffb33546bc3894c8125	\\x64696666202d2d67697420612f63616368652e74787420622f63616368652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e363866326632330a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f63616368652e7478740a4040202d302c30202b312040400a2b68616c660a
30960638-4396-488d-a7b2-408b2b05f703	b55d7834af900a57832e60e115f30c6874f69890	c4dc4f69d110561994eca88951d830c87479b2a3	\\x23207632206769742062756e646c650a2d633464633466363964313130353631393934656361383839353164383330633837343739623261330a6235356437383334616639303061353738333265363065313135663330633638373466363938393020484541440a0a5041434b00000002000000039310789c954f4b6a433110dbfb14de9707b6c79f99124acfd04dd6cecc9894bcc4c5f1a3d7af4b4f506d242104d21caa9632020701f229720b4e822ccac97921f190966998b599af3af4312d47e1d8f2cabc4bd91345e58a48c90b82632cb1d0255430f598d73eecb9deb41dbb3d7dff89f7bd73ddaffd39dfac2f84017d86685fdc82e17ebf7fcea9ffac99731f37fbecb6d561cc473f1ef26af9225a82962d44a46dad840d09615be332d4f8fbb1981f0a2a4bcfa007789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f504545a97989b910554bdeccf8f4a8e1abd1efb260f3db1c657b7345227200a6a82ed337789c2b4acd4bcc4de502000b4802837ab1153268d5ab87a1267c1a87ea754e07b0e9e2	\\x64696666202d2d67697420612f72656e616d652e74787420622f72656e616d652e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e613465633938660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f72656e616d652e7478740a4040202d302c30202b312040400a2b72656e616d650a
1071926c-e66e-4d58-a57a-4d6b7c32e88e	8c718e0faa5bcfdea50aa6acd509b82f80780830	a74ead4846eeb972e9b3b7f04e8e2d75346055ee	\\x23207632206769742062756e646c650a2d613734656164343834366565623937326539623362376630346538653264373533343630353565650a3863373138653066616135626366646561353061613661636435303962383266383037383038333020484541440a0a5041434b00000002000000039310789c958e4b6a03311005f73a45efc340ebdf0ac1f80cd978dd3d6a61e3b115640db97e067202d7ea2dea41cda10acd155af38a1492c4a42eb13085e2859295468244a88d8bf9e1a1cf099c83720d87ae2a253b2de225370c4aea6a8e3e248c51d5f03eaf7dc085efdaf60dbe7effc779eb2b6fd7fe9a27b0b990239b7c840f3c306b7f3c6e73ea9b3773e9e30eaf0e8d8731df7d7fd64f88b61da9e8165b2b2e81bd5b5885961cc5e311d9a804f3079e5a4c54aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021d2954ec2e314fe094dbfa1d85b6cb10d464533d4c	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
1071926c-e66e-4d58-a57a-4d6b7c32e88e	2d7f39971b5f0a82a54c845cd57bfdcea518866c	a74ead4846eeb972e9b3b7f04e8e2d75346055ee	\\x23207632206769742062756e646c650a2d613734656164343834366565623937326539623362376630346538653264373533343630353565650a3264376633393937316235663061383261353463383435636435376266646365613531383836366320484541440a0a5041434b0000000200000003980e789c958b4d0ac2301046f73945f622a4f99d88880b8f20b89e492754da1a4953bcbe057b01dfeae3f1bd569965d61152480aac27e7597b24041b0d81ef28032900c519a37863e55793182c636fb73b33c5a03992a190956560dd0767ac57ce310b5cdb50aa7ce0c8799de4f9f31bd7a9249c86b2b48bec42040d9d374e1ed48648659e9fadf19f99b8155972e62ac4de1defb88ca75d7e01e6d646c9aa04789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a32144517e5a5a6a915e494509838e83ca2fef15bb7e98ee9c3b2df5d6947541a2c50900fd7f1de236789ccb4f4b4b2de202000853021de11315eb3b0631dc48ee406daff908696b5509b8	\\x64696666202d2d67697420612f6f666665722e74787420622f6f666665722e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e326334303234660a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f6f666665722e7478740a4040202d302c30202b312040400a2b6f666665720a
30960638-4396-488d-a7b2-408b2b05f703	21897556c6a36eab78b372bd8281fc2a577566f6	c4dc4f69d110561994eca88951d830c87479b2a3	\\x23207632206769742062756e646c650a2d633464633466363964313130353631393934656361383839353164383330633837343739623261330a3231383937353536633661333665616237386233373262643832383166633261353737353636663620484541440a0a5041434b00000002000000039310789c95cb4d6a03310c40e1bd4fe17d19b0e53fb994d2336493b52c4ba4641217c743aedf404fd0b77a9b6f4d11eb5b02506edc5277312a74a7b93564f59ca1286a4888c8e687a6dc97e5d8396aaedd7b97b2af350a13624dbe63708c2596da8082a1635dc6b467ba8a1ebbfd78fecdd73e98f6cb78ac4feb4b45409f43b66fee95e171bb7daf25ff64e63ce6d53e86559ac69cc671efef368128ba225bc1485b7c89ad05d4cd1505ee89046235bf8d044c5fae06789c3334303033315108727574f175d5cb4d61587c47c14836f5d897e24f3b388ebd2ddc66f08967a321445141625171aa5e494509c38d3b4a1795d5f7b764cf592b5ac115bd67e9afa27f5045c5f945256035ff734adf5a2e64b6dbfcb4394feaafd31a59ffe66a003b3a2d0a35789c2bce2f2ae10200064801d3d8625c6bb70a907cb1d84143a92433141cd1c729	\\x64696666202d2d67697420612f736f72742e74787420622f736f72742e7478740a6e65772066696c65206d6f6465203130303634340a696e64657820303030303030302e2e666636633735650a2d2d2d202f6465762f6e756c6c0a2b2b2b20622f736f72742e7478740a4040202d302c30202b312040400a2b736f72740a
\.
COPY public.costs (id, project, task, attempt, micros, at) FROM stdin;
cc6cb78b-d6c3-4b84-acaa-fb5712203778	30960638-4396-488d-a7b2-408b2b05f703	1	0270f354-8e16-4ba9-a939-584928e361be	120000	2026-12-26 10:40:34.027822+00
cbb12488-efd2-4662-a319-b67da8f0e1ce	30960638-4396-488d-a7b2-408b2b05f703	1	0270f354-8e16-4ba9-a939-584928e361be	120000	2026-12-26 10:40:34.333889+00
\.
COPY public.dependencies (task, after) FROM stdin;
2	1
4	2
\.
COPY public.events (id, project, at, type, actor, agent, task, data) FROM stdin;
1	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.725579+00	task.created	user	\N	parse	{"by": "owner", "message": "Parse the query once"}
2	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.725753+00	task.created	user	\N	cache	{"by": "owner", "message": "Cache the parsed query"}
3	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.725766+00	task.created	user	\N	rank	{"by": "owner", "message": "Rank the results"}
4	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.725776+00	task.created	user	\N	describe	{"by": "owner", "message": "Describe the cache"}
5	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.725784+00	task.created	user	\N	colour	{"by": "owner", "message": "Search by colour"}
6	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.725793+00	task.created	user	\N	export	{"by": "owner", "message": "Export a page"}
7	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.805349+00	task.cancelled	user	\N	colour	{"by": "owner", "message": "Cancelled."}
8	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.8158+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
9	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.815822+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
10	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.815833+00	dev.started	user	dev-søk	\N	{"by": "owner", "message": "Works on the module søk."}
11	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.839691+00	task.claimed	engine	dev-main	parse	{"message": "Claimed by dev-main."}
12	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.839984+00	dev.working	engine	dev-main	parse	{"round": 1, "message": "Round 1 began."}
13	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.850945+00	task.claimed	engine	dev-søk	rank	{"message": "Claimed by dev-søk."}
14	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:33.851036+00	dev.working	engine	dev-søk	rank	{"round": 1, "message": "Round 1 began."}
15	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.065897+00	pr.opened	engine	dev-main	parse	{"round": 1, "commit": "01e2289688917c11b53678c817bc1bfaa5afbebe", "message": "Round 1 is submitted."}
16	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.066019+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 1, "commit": "01e2289688917c11b53678c817bc1bfaa5afbebe", "message": "Waiting for the gates."}
17	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.075269+00	task.blocked	engine	dev-søk	rank	{"origin": "model", "reason": "By date, or by score?", "message": "By date, or by score?"}
18	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.075307+00	task.question	engine	dev-søk	rank	{"message": "By date, or by score?", "question": "By date, or by score?"}
19	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.075327+00	dev.blocked	engine	dev-søk	rank	{"counts": false, "reason": "By date, or by score?", "message": "By date, or by score?", "consecutive_blocked": 0}
20	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.090933+00	dev.idle	engine	dev-søk	\N	{"message": "Nothing to claim.", "held_back": null}
21	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.231857+00	pr.gate_changed	gates	dev-main	parse	{"round": 1, "commit": "01e2289688917c11b53678c817bc1bfaa5afbebe", "result": "changes_requested", "message": "qa: `sh /srv/night/shop/control/check` failed\\n- `sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}
22	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.243334+00	dev.working	engine	dev-main	parse	{"round": 2, "message": "Round 2 began."}
23	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.336365+00	pr.opened	engine	dev-main	parse	{"round": 2, "commit": "68b9ff85039885b463be7d7c166d141cf6787db9", "message": "Round 2 is submitted."}
24	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.336423+00	dev.awaiting_gate	engine	dev-main	parse	{"round": 2, "commit": "68b9ff85039885b463be7d7c166d141cf6787db9", "message": "Waiting for the gates."}
25	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.481983+00	pr.gate_changed	gates	dev-main	parse	{"round": 2, "commit": "68b9ff85039885b463be7d7c166d141cf6787db9", "result": "approved", "message": "The gates passed."}
26	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.555656+00	task.done	gates	dev-main	parse	{"commit": "c4dc4f69d110561994eca88951d830c87479b2a3", "message": "Landed as c4dc4f69d1."}
27	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.570254+00	task.claimed	engine	dev-main	cache	{"message": "Claimed by dev-main."}
28	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.570329+00	dev.working	engine	dev-main	cache	{"round": 1, "message": "Round 1 began."}
29	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.676838+00	task.blocked	engine	dev-main	cache	{"origin": "code", "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck."}
30	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.676871+00	dev.blocked	engine	dev-main	cache	{"counts": true, "reason": "The coder exited with status 1: Stuck.", "message": "The coder exited with status 1: Stuck.", "consecutive_blocked": 1}
31	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.682988+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
32	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.761646+00	project.configured	user	\N	\N	{"by": "owner", "message": "Set autonomy.", "settings": ["autonomy"]}
33	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.77428+00	task.created	user	\N	rename	{"by": "owner", "message": "Do rename"}
34	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.780094+00	task.claimed	engine	dev-main	rename	{"message": "Claimed by dev-main."}
35	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.780163+00	dev.working	engine	dev-main	rename	{"round": 1, "message": "Round 1 began."}
36	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.871995+00	pr.opened	engine	dev-main	rename	{"round": 1, "commit": "b55d7834af900a57832e60e115f30c6874f69890", "message": "Round 1 is submitted."}
37	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.872028+00	dev.awaiting_gate	engine	dev-main	rename	{"round": 1, "commit": "b55d7834af900a57832e60e115f30c6874f69890", "message": "Waiting for the gates."}
38	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.965473+00	pr.gate_changed	gates	dev-main	rename	{"round": 1, "commit": "b55d7834af900a57832e60e115f30c6874f69890", "result": "approved", "message": "The gates passed."}
39	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.965522+00	approval.requested	gates	dev-main	rename	{"commit": "b55d7834af900a57832e60e115f30c6874f69890", "message": "It waits for approval."}
40	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:34.97127+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
41	1071926c-e66e-4d58-a57a-4d6b7c32e88e	2026-12-26 10:40:35.084056+00	task.created	user	\N	offer	{"by": "owner", "message": "Do offer"}
42	1071926c-e66e-4d58-a57a-4d6b7c32e88e	2026-12-26 10:40:35.092475+00	project.activated	user	\N	\N	{"by": "owner", "message": "Activated."}
43	1071926c-e66e-4d58-a57a-4d6b7c32e88e	2026-12-26 10:40:35.092526+00	dev.started	user	dev-main	\N	{"by": "owner", "message": "Works on the module main."}
44	1071926c-e66e-4d58-a57a-4d6b7c32e88e	2026-12-26 10:40:35.101676+00	task.claimed	engine	dev-main	offer	{"message": "Claimed by dev-main."}
45	1071926c-e66e-4d58-a57a-4d6b7c32e88e	2026-12-26 10:40:35.10178+00	dev.working	engine	dev-main	offer	{"round": 1, "message": "Round 1 began."}
46	1071926c-e66e-4d58-a57a-4d6b7c32e88e	2026-12-26 10:40:35.377646+00	pr.opened	engine	dev-main	offer	{"round": 1, "commit": "8c718e0faa5bcfdea50aa6acd509b82f80780830", "message": "Round 1 is submitted."}
52	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:36.204694+00	task.created	user	\N	sort	{"by": "owner", "message": "Do sort"}
47	1071926c-e66e-4d58-a57a-4d6b7c32e88e	2026-12-26 10:40:35.377684+00	dev.awaiting_gate	engine	dev-main	offer	{"round": 1, "commit": "8c718e0faa5bcfdea50aa6acd509b82f80780830", "message": "Waiting for the gates."}
50	1071926c-e66e-4d58-a57a-4d6b7c32e88e	2026-12-26 10:40:35.735987+00	dev.idle	engine	dev-main	\N	{"message": "Nothing to claim.", "held_back": null}
53	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:36.21576+00	task.claimed	engine	dev-main	sort	{"message": "Claimed by dev-main."}
54	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:36.215864+00	dev.working	engine	dev-main	sort	{"round": 1, "message": "Round 1 began."}
55	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:36.341782+00	pr.opened	engine	dev-main	sort	{"round": 1, "commit": "21897556c6a36eab78b372bd8281fc2a577566f6", "message": "Round 1 is submitted."}
56	30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:40:36.341838+00	dev.awaiting_gate	engine	dev-main	sort	{"round": 1, "commit": "21897556c6a36eab78b372bd8281fc2a577566f6", "message": "Waiting for the gates."}
48	1071926c-e66e-4d58-a57a-4d6b7c32e88e	2026-12-26 10:40:35.527393+00	pr.gate_changed	gates	dev-main	offer	{"round": 1, "commit": "8c718e0faa5bcfdea50aa6acd509b82f80780830", "result": "approved", "message": "The gates passed."}
49	1071926c-e66e-4d58-a57a-4d6b7c32e88e	2026-12-26 10:40:35.726473+00	pr.pushed	gates	\N	offer	{"branch": "wakeful/task/offer", "commit": "2d7f39971b5f0a82a54c845cd57bfdcea518866c", "message": "Pushed to wakeful/task/offer."}
51	1071926c-e66e-4d58-a57a-4d6b7c32e88e	2026-12-26 10:40:35.78043+00	pr.published	gates	\N	offer	{"url": "http://forge.example/owner/project-1000/pull/1", "branch": "wakeful/task/offer", "number": 1, "message": "http://forge.example/owner/project-1000/pull/1"}
\.
COPY public.landings (project, landing, at) FROM stdin;
\.
COPY public.leases (kind, project, subject, token, host, expires_at) FROM stdin;
\.
COPY public.logs (id, task, round, writer, part, text, at) FROM stdin;
1	1	1	cc6cb78b-d6c3-4b84-acaa-fb5712203778	0	Parsed.\n	2026-12-26 10:40:34.027822+00
2	1	1	ad373d83-97d9-4f59-a2a8-49f6f9908ac4	0	$ sh /srv/night/shop/control/check\nFAILED: parse.bad exists\n	2026-12-26 10:40:34.216431+00
3	1	2	cbb12488-efd2-4662-a319-b67da8f0e1ce	0	Parsed.\n	2026-12-26 10:40:34.333889+00
4	1	2	4a839624-64ec-4345-8b64-80003bbbf4f0	0	$ sh /srv/night/shop/control/check\nTesting the target, to compare.\n	2026-12-26 10:40:34.479436+00
5	2	1	469fba6c-f911-47c0-9ce2-39d1655f2e42	0	Stuck.\n	2026-12-26 10:40:34.672459+00
6	7	1	0b044287-1d76-4c5a-a03a-1515b75a725e	0	$ sh /srv/night/shop/control/check\n	2026-12-26 10:40:34.961418+00
7	8	1	666031ac-23c0-45a8-be2b-090fe40c5266	0	$ sh /srv/night/team/control/check\nTesting the target, to compare.\n	2026-12-26 10:40:35.524419+00
\.
COPY public.migrations (name, at) FROM stdin;
0001_initial.sql	2026-12-26 10:40:32.494295+00
0002_forges.sql	2026-12-26 10:40:32.494295+00
0003_tokens.sql	2026-12-26 10:40:32.494295+00
0004_spending.sql	2026-12-26 10:40:32.494295+00
0005_outbox_age.sql	2026-12-26 10:40:32.494295+00
\.
COPY public.notifications (id, project, url, title, body, tries, failed, due_at) FROM stdin;
\.
COPY public.outbox (id, uid, project, kind, agent, module, task, event, at) FROM stdin;
\.
COPY public.projects (id, name, remote, layers, default_branch, paused, gate_faults, landing_waits, warnings, created_at, aliases, forge_due, forge_away_since) FROM stdin;
30960638-4396-488d-a7b2-408b2b05f703	a-repository	/srv/night/shop/a repository	{"file": {}, "patched": {"test": "sh /srv/night/shop/control/check", "setup": "none", "sandbox": "off", "autonomy": "manual", "coder_command": "sh /srv/night/shop/control/coder"}, "activation": {"max_gate_corrections": 2}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 10:40:33.321888+00	{}	\N	\N
1071926c-e66e-4d58-a57a-4d6b7c32e88e	project-1000	http://forge.example/owner/project-1000.git	{"file": {}, "patched": {"test": "sh /srv/night/team/control/check", "forge": "github", "setup": "none", "deliver": "pr", "sandbox": "off", "forge_url": "http://forge.example", "coder_command": "sh /srv/night/team/control/coder"}, "activation": {}, "remembered": {}}	\N	\N	0	\N	{}	2026-12-26 10:40:35.067076+00	{}	2026-12-26 11:40:35.27227+00	\N
\.
COPY public.pulls (task, project, "position", branch, state, marker, number, url, also_after, revision, pushing, pushed_at, fits_base, shown, heard, must_change, unsettled, problem) FROM stdin;
8	1071926c-e66e-4d58-a57a-4d6b7c32e88e	1	wakeful/task/offer	open	75bf9a82-b554-44ee-b0c6-a98f8d5e6666	1	http://forge.example/owner/project-1000/pull/1	{}	{"head": "2d7f39971b5f0a82a54c845cd57bfdcea518866c", "empty": false, "round": 1, "by_hand": false, "footing": {"holds": {}, "commit": "a74ead4846eeb972e9b3b7f04e8e2d75346055ee", "parent": null}, "results": [{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]}	\N	2026-12-26 10:40:35.720058+00	a74ead4846eeb972e9b3b7f04e8e2d75346055ee	fd59683cc417cca969df4f8683b01fb419ca38190d8a118f2fc681af6c943d1f	{}	f	f	\N
\.
COPY public.requests (id, project, kind, arguments, status, message, warnings, commit, at, url) FROM stdin;
\.
COPY public.rounds (id, attempt, task, number, host, worktree, started_at, ended_at, ending, commit) FROM stdin;
cc6cb78b-d6c3-4b84-acaa-fb5712203778	0270f354-8e16-4ba9-a939-584928e361be	1	1	a-host/da1c1f8c	/srv/night/stack/host-one/30960638-4396-488d-a7b2-408b2b05f703/worktrees/parse-0270f354/tree	2026-12-26 10:40:33.820633+00	2026-12-26 10:40:34.027822+00	finished	01e2289688917c11b53678c817bc1bfaa5afbebe
8adb5f12-1965-4e26-ac1d-1e9d098a3015	004a0c39-329a-44c1-b735-e80d8c156462	3	1	a-host/da1c1f8c	/srv/night/stack/host-one/30960638-4396-488d-a7b2-408b2b05f703/worktrees/rank-004a0c39/tree	2026-12-26 10:40:33.845441+00	2026-12-26 10:40:34.069887+00	asked	ec39d279c1ee0b870a76e94d2956bd81eeeceec8
cbb12488-efd2-4662-a319-b67da8f0e1ce	0270f354-8e16-4ba9-a939-584928e361be	1	2	a-host/da1c1f8c	/srv/night/stack/host-one/30960638-4396-488d-a7b2-408b2b05f703/worktrees/parse-0270f354/tree	2026-12-26 10:40:34.237823+00	2026-12-26 10:40:34.333889+00	finished	68b9ff85039885b463be7d7c166d141cf6787db9
469fba6c-f911-47c0-9ce2-39d1655f2e42	1e418eec-1195-4bf3-978c-ce0750bf2978	2	1	a-host/da1c1f8c	/srv/night/stack/host-one/30960638-4396-488d-a7b2-408b2b05f703/worktrees/cache-1e418eec/tree	2026-12-26 10:40:34.560128+00	2026-12-26 10:40:34.672459+00	gave_up	6dd128a691bfc7345aadea251314cb3df6725272
cbde72e7-2489-4ec3-8983-b2a63a4f2657	47f2cdee-25fa-4bfb-8fce-622266e9aa7d	7	1	a-host/da1c1f8c	/srv/night/stack/host-one/30960638-4396-488d-a7b2-408b2b05f703/worktrees/rename-47f2cdee/tree	2026-12-26 10:40:34.777588+00	2026-12-26 10:40:34.868078+00	finished	b55d7834af900a57832e60e115f30c6874f69890
51f74e02-1dd0-4a32-aeb8-75b30460f894	80f30afd-f53f-4197-b786-5e7d8a6ee543	8	1	a-host/da1c1f8c	/srv/night/stack/host-one/1071926c-e66e-4d58-a57a-4d6b7c32e88e/worktrees/offer-80f30afd/tree	2026-12-26 10:40:35.09704+00	2026-12-26 10:40:35.37483+00	finished	8c718e0faa5bcfdea50aa6acd509b82f80780830
52ef807e-784a-4828-b38f-07f2cd5ae249	49a914f1-0c0a-42c3-ae13-bbf7699e82eb	9	1	a-host/da1c1f8c	/srv/night/stack/host-one/30960638-4396-488d-a7b2-408b2b05f703/worktrees/sort-49a914f1/tree	2026-12-26 10:40:36.211946+00	2026-12-26 10:40:36.338742+00	finished	21897556c6a36eab78b372bd8281fc2a577566f6
\.
COPY public.set_aside (id, at, subject, body, reason) FROM stdin;
\.
COPY public.sign_ins (digest, kind, token, expires_at) FROM stdin;
\.
COPY public.spending (project, hour, micros) FROM stdin;
30960638-4396-488d-a7b2-408b2b05f703	2026-12-26 10:00:00+00	240000
\.
COPY public.stories (id, project, key, title, description, ready, promoted, source, file_key) FROM stdin;
1	30960638-4396-488d-a7b2-408b2b05f703	faster-search	Faster search		t	f	TODO.md	faster-search
2	30960638-4396-488d-a7b2-408b2b05f703	export-to-pdf	Export to PDF		f	f	TODO.md	export-to-pdf
\.
COPY public.targets (project, name, built_on, tip) FROM stdin;
30960638-4396-488d-a7b2-408b2b05f703	wakeful/integration	e118a47b619dad4a4ef88b4995ee9b46f22c2a2b	c4dc4f69d110561994eca88951d830c87479b2a3
\.
COPY public.tasks (id, project, key, title, description, module, story, priority, "position", check_command, allow, source, file_key, digest, place, file_description, ready, status, agent, attempt, stage, block_origin, block_reason, question, rounds, corrections, conflicts, interruptions, work_base, work_commit, unsaved_round, feedback, note, budget_micros, landed, left_file, changed_at, published, untold) FROM stdin;
4	30960638-4396-488d-a7b2-408b2b05f703	describe	Describe the cache		main	1	2	3	\N	{}	TODO.md	describe	d6f94b7a650b177842ae4a53744eb7e1	e3b0c442/abeb66bf	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 10:40:33.699262+00	f	f
6	30960638-4396-488d-a7b2-408b2b05f703	export	Export a page		main	2	2	5	\N	{}	TODO.md	export	16d198c68f8e36adb3ae515893c83f45	e3b0c442/28c50a3f	\N	f	todo	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 10:40:33.699262+00	f	f
5	30960638-4396-488d-a7b2-408b2b05f703	colour	Search by colour		main	1	2	4	\N	{}	TODO.md	colour	8689cecf62f2e56f4f5e40eef7ca981b	e3b0c442/abeb66bf	\N	t	cancelled	\N	\N	\N	\N	\N	f	0	0	0	0	\N	\N	\N	\N	\N	\N	\N	f	2026-12-26 10:40:33.790321+00	f	f
3	30960638-4396-488d-a7b2-408b2b05f703	rank	Rank the results		søk	1	1	2	\N	{}	TODO.md	rank	423957fe6a64cc84b6cd243867900408	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	model	By date, or by score?	t	1	0	0	0	e118a47b619dad4a4ef88b4995ee9b46f22c2a2b	ec39d279c1ee0b870a76e94d2956bd81eeeceec8	\N	\N	\N	\N	\N	f	2026-12-26 10:40:34.069887+00	f	f
7	30960638-4396-488d-a7b2-408b2b05f703	rename	Do rename		main	\N	2	1048576	\N	{}	\N	rename	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	c4dc4f69d110561994eca88951d830c87479b2a3	b55d7834af900a57832e60e115f30c6874f69890	\N	\N	\N	\N	\N	f	2026-12-26 10:40:34.961418+00	f	f
1	30960638-4396-488d-a7b2-408b2b05f703	parse	Parse the query once		main	1	2	0	\N	{}	TODO.md	parse	96b4ea632ab5575d77b099e27a997feb	e3b0c442/abeb66bf	\N	t	done	\N	\N	\N	\N	\N	f	2	1	0	0	e118a47b619dad4a4ef88b4995ee9b46f22c2a2b	68b9ff85039885b463be7d7c166d141cf6787db9	\N	\N	\N	\N	c4dc4f69d110561994eca88951d830c87479b2a3	f	2026-12-26 10:40:34.548174+00	f	f
2	30960638-4396-488d-a7b2-408b2b05f703	cache	Cache the parsed query	Keep the last 1,000.	main	1	2	1	test -e cache.txt	{}	TODO.md	cache	0e7956e21150c115c8c038350420cfcf	e3b0c442/abeb66bf	\N	t	blocked	\N	\N	\N	code	The coder exited with status 1: Stuck.	f	1	0	0	0	c4dc4f69d110561994eca88951d830c87479b2a3	6dd128a691bfc7345aadea251314cb3df6725272	\N	\N	\N	\N	\N	f	2026-12-26 10:40:34.672459+00	f	f
8	1071926c-e66e-4d58-a57a-4d6b7c32e88e	offer	Do offer		main	\N	2	0	\N	{}	\N	offer	\N		\N	t	approved	\N	\N	\N	\N	\N	f	1	0	0	0	a74ead4846eeb972e9b3b7f04e8e2d75346055ee	8c718e0faa5bcfdea50aa6acd509b82f80780830	\N	\N	\N	\N	\N	f	2026-12-26 10:40:35.720058+00	t	f
9	30960638-4396-488d-a7b2-408b2b05f703	sort	Do sort		main	\N	2	2097152	\N	{}	\N	sort	\N		\N	t	in_review	dev-main	49a914f1-0c0a-42c3-ae13-bbf7699e82eb	review	\N	\N	f	1	0	0	0	c4dc4f69d110561994eca88951d830c87479b2a3	21897556c6a36eab78b372bd8281fc2a577566f6	\N	\N	\N	\N	\N	f	2026-12-26 10:40:36.338742+00	f	f
\.
COPY public.tokens (id, name, digest, read_only, created_at) FROM stdin;
1	ci	\\x025653d4a170fda272683f1d18dbcd47f367ccdece4077d49402a54ac940dcdd	f	2026-12-26 10:40:36.027868+00
\.
COPY public.verdicts (id, task, round, commit, passed, results, at) FROM stdin;
1	1	1	01e2289688917c11b53678c817bc1bfaa5afbebe	f	[{"gate": "qa", "notes": [], "passed": false, "figures": {}, "summary": "`sh /srv/night/shop/control/check` failed", "findings": [{"line": null, "path": null, "message": "`sh /srv/night/shop/control/check` exited with status 1:\\nFAILED: parse.bad exists"}]}]	2026-12-26 10:40:34.216431+00
2	1	2	68b9ff85039885b463be7d7c166d141cf6787db9	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 10:40:34.479436+00
3	7	1	b55d7834af900a57832e60e115f30c6874f69890	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/shop/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 10:40:34.961418+00
4	8	1	8c718e0faa5bcfdea50aa6acd509b82f80780830	t	[{"gate": "qa", "notes": ["The change adds no test."], "passed": true, "figures": {"new_tests_fail_without_change": null}, "summary": "`sh /srv/night/team/control/check` exited with status 0, without per-test results", "findings": []}, {"gate": "secops", "notes": [], "passed": true, "figures": {"files": 1, "findings": 0}, "summary": "detect-secrets: nothing found", "findings": []}]	2026-12-26 10:40:35.524419+00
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
