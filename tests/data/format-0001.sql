BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE audits (
	line VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	audited_at DATETIME NOT NULL, 
	findings VARCHAR NOT NULL, 
	PRIMARY KEY (line)
);
INSERT INTO "audits" VALUES('clinic','3ba87de1d7a7e6dc691bbdc4ba758c37770b848d8a284da0967bbb4746c48545','2027-03-02 14:00:00.000000','[{"rule":"tool-timeout","level":"error","file":"llm_agent_clinic","lineno":19,"pointer":"/general_tools/0/timeout_ms","subject":"book_appointment","message":"book_appointment leaves the caller waiting for 2 min if it hangs (its timeout). A caller waits about 8 s.","fix":"Set the timeout to 8 s or less. If the tool books or saves, first make sure that it answers in that time."}]');
CREATE TABLE caller_details (
	call_id INTEGER NOT NULL, 
	number VARCHAR, 
	details VARCHAR NOT NULL, 
	PRIMARY KEY (call_id), 
	FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE
);
INSERT INTO "caller_details" VALUES(1,'+12025550199','{"number":"+12025550199","transcript":[{"speaker":"agent","text":"Thanks for calling. How can I help you today?"},{"speaker":"caller","text":"What are your opening hours?"},{"speaker":"agent","text":"We are open from eight to five, Monday to Friday."}],"tools":[],"variables":{},"analysis":{"summary":"A caller spoke to the agent."}}');
INSERT INTO "caller_details" VALUES(2,'+12025550199','{"number":"+12025550199","transcript":null,"tools":[],"variables":{},"analysis":{}}');
INSERT INTO "caller_details" VALUES(3,'+14155550195','{"number":"+14155550195","transcript":null,"tools":[],"variables":{},"analysis":{}}');
INSERT INTO "caller_details" VALUES(4,'+14155550195','{"number":"+14155550195","transcript":[{"speaker":"agent","text":"Thanks for calling. How can I help you today?"},{"speaker":"caller","text":"Hello, I would like to come in for a check-up, ideally early one morning next week."},{"speaker":"agent","text":"We are open from eight to five, Monday to Friday."},{"speaker":"caller","text":"Could you see whether there is anything free on Tuesday, some time before I start work?"},{"speaker":"agent","text":"There is a free slot on Tuesday at half past nine. Would you like me to book it for you?"},{"speaker":"caller","text":"Yes please, that suits me well. You can reach me on the number I am calling from."},{"speaker":"agent","text":"You are booked for Tuesday at half past nine, and we will send a reminder the day before."},{"speaker":"caller","text":"That is all I needed, thank you very much."},{"speaker":"agent","text":"You are welcome. Goodbye."}],"tools":[{"name":"book_appointment","arguments":"{}","result":"{\"success\": true}"}],"variables":{},"analysis":{"summary":"A caller spoke to the agent."}}');
INSERT INTO "caller_details" VALUES(5,'+12025550199','{"number":"+12025550199","transcript":[{"speaker":"caller","text":"What are your opening hours?"}],"tools":[],"variables":{},"analysis":{"summary":"A caller spoke to the agent."}}');
INSERT INTO "caller_details" VALUES(6,'+12025550199','{"number":"+12025550199","transcript":null,"tools":[],"variables":{},"analysis":{}}');
INSERT INTO "caller_details" VALUES(7,'+12025550199','{"number":"+12025550199","transcript":null,"tools":[],"variables":{},"analysis":{}}');
INSERT INTO "caller_details" VALUES(8,'+12025550199','{"number":"+12025550199","transcript":[{"speaker":"caller","text":"What are your opening hours?"}],"tools":[],"variables":{},"analysis":{"summary":"A caller spoke to the agent."}}');
CREATE TABLE calls (
	id INTEGER NOT NULL, 
	account VARCHAR NOT NULL, 
	vendor_id VARCHAR NOT NULL, 
	facts VARCHAR NOT NULL, 
	at DATETIME NOT NULL, 
	backfilled BOOLEAN NOT NULL, 
	fetched BOOLEAN NOT NULL, 
	webhook_at DATETIME, 
	line VARCHAR, 
	origin VARCHAR NOT NULL, 
	probe_id INTEGER, 
	part_of INTEGER, 
	proves_life BOOLEAN, 
	unfetched BOOLEAN NOT NULL, 
	account_blocked BOOLEAN NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (account, vendor_id)
);
INSERT INTO "calls" VALUES(1,'platform','call_5ee096c38ba9cac2e8f80ce74d3','{"vendor_id":"call_5ee096c38ba9cac2e8f80ce74d3","agent_id":"agent_clinic","twilio_sid":"CA1292cb3fc5f29c8ab07f3aeca192c297","direction":"inbound","on_web":false,"business_number":"+12025550101","created_at":null,"started_at":"2027-03-02T14:00:02Z","finished":true,"detailed":true,"duration_ms":32000,"answered_by":"agent","end":{"reason":"user_hangup","kind":"normal"},"turns":[{"speaker":"agent","start_ms":1000,"end_ms":4600},{"speaker":"caller","start_ms":10000,"end_ms":12000},{"speaker":"agent","start_ms":13000,"end_ms":17000}],"tools":[],"transfers":[],"caller":{"number":null,"transcript":null,"tools":[],"variables":{},"analysis":{}}}','2027-03-02 14:00:02.000000',0,1,NULL,'clinic','probe',1,NULL,0,0,0);
INSERT INTO "calls" VALUES(2,'twilio','CA1292cb3fc5f29c8ab07f3aeca192c297','{"vendor_id":"CA1292cb3fc5f29c8ab07f3aeca192c297","agent_id":null,"twilio_sid":"CA1292cb3fc5f29c8ab07f3aeca192c297","direction":"inbound","on_web":false,"business_number":"+12025550101","created_at":"2027-03-02T14:00:00Z","started_at":"2027-03-02T14:00:00Z","finished":true,"detailed":true,"duration_ms":32000,"answered_by":"someone","end":{"reason":"completed","kind":"normal"},"turns":null,"tools":[],"transfers":[],"caller":{"number":null,"transcript":null,"tools":[],"variables":{},"analysis":{}}}','2027-03-02 14:00:00.000000',0,0,NULL,'clinic','probe',1,1,0,0,0);
INSERT INTO "calls" VALUES(3,'twilio','CA24408655167a0852ef0fd4f9809ef83d','{"vendor_id":"CA24408655167a0852ef0fd4f9809ef83d","agent_id":null,"twilio_sid":"CA24408655167a0852ef0fd4f9809ef83d","direction":"inbound","on_web":false,"business_number":"+12025550101","created_at":"2027-03-02T14:02:00Z","started_at":"2027-03-02T14:02:00Z","finished":true,"detailed":true,"duration_ms":58000,"answered_by":"someone","end":{"reason":"completed","kind":"normal"},"turns":null,"tools":[],"transfers":[],"caller":{"number":null,"transcript":null,"tools":[],"variables":{},"analysis":{}}}','2027-03-02 14:02:00.000000',0,0,NULL,'clinic','customer',NULL,4,1,0,0);
INSERT INTO "calls" VALUES(4,'platform','call_e3d82b1a1b36c57724370047aaa','{"vendor_id":"call_e3d82b1a1b36c57724370047aaa","agent_id":"agent_clinic","twilio_sid":"CA24408655167a0852ef0fd4f9809ef83d","direction":"inbound","on_web":false,"business_number":"+12025550101","created_at":null,"started_at":"2027-03-02T14:02:02Z","finished":true,"detailed":true,"duration_ms":57600,"answered_by":"agent","end":{"reason":"user_hangup","kind":"normal"},"turns":[{"speaker":"agent","start_ms":1000,"end_ms":4600},{"speaker":"caller","start_ms":5600,"end_ms":12000},{"speaker":"agent","start_ms":13000,"end_ms":17000},{"speaker":"caller","start_ms":18000,"end_ms":24400},{"speaker":"agent","start_ms":25400,"end_ms":33400},{"speaker":"caller","start_ms":34400,"end_ms":41200},{"speaker":"agent","start_ms":42200,"end_ms":49400},{"speaker":"caller","start_ms":50400,"end_ms":54000},{"speaker":"agent","start_ms":55000,"end_ms":56600}],"tools":[{"name":"book_appointment","outcome":"ok","start_ms":41700,"latency_ms":300,"built_in":false}],"transfers":[],"caller":{"number":null,"transcript":null,"tools":[],"variables":{},"analysis":{}}}','2027-03-02 14:02:02.000000',0,1,NULL,'clinic','customer',NULL,NULL,1,0,0);
INSERT INTO "calls" VALUES(5,'platform','call_06f6e1a14cc2266b30bcde71797','{"vendor_id":"call_06f6e1a14cc2266b30bcde71797","agent_id":"agent_clinic","twilio_sid":"CAe0492a22edcdbf0a7900dbe911f6321f","direction":"inbound","on_web":false,"business_number":"+12025550101","created_at":null,"started_at":"2027-03-02T14:30:02Z","finished":true,"detailed":true,"duration_ms":32000,"answered_by":"agent","end":{"reason":"user_hangup","kind":"normal"},"turns":[{"speaker":"caller","start_ms":10000,"end_ms":12000}],"tools":[],"transfers":[],"caller":{"number":null,"transcript":null,"tools":[],"variables":{},"analysis":{}}}','2027-03-02 14:30:02.000000',0,1,NULL,'clinic','probe',2,NULL,0,0,0);
INSERT INTO "calls" VALUES(6,'twilio','CAe0492a22edcdbf0a7900dbe911f6321f','{"vendor_id":"CAe0492a22edcdbf0a7900dbe911f6321f","agent_id":null,"twilio_sid":"CAe0492a22edcdbf0a7900dbe911f6321f","direction":"inbound","on_web":false,"business_number":"+12025550101","created_at":"2027-03-02T14:30:00Z","started_at":"2027-03-02T14:30:00Z","finished":true,"detailed":true,"duration_ms":32000,"answered_by":"someone","end":{"reason":"completed","kind":"normal"},"turns":null,"tools":[],"transfers":[],"caller":{"number":null,"transcript":null,"tools":[],"variables":{},"analysis":{}}}','2027-03-02 14:30:00.000000',0,0,NULL,'clinic','probe',2,5,0,0,0);
INSERT INTO "calls" VALUES(7,'twilio','CA3a8f061209bffb460d43edaa4adcb950','{"vendor_id":"CA3a8f061209bffb460d43edaa4adcb950","agent_id":null,"twilio_sid":"CA3a8f061209bffb460d43edaa4adcb950","direction":"inbound","on_web":false,"business_number":"+12025550101","created_at":"2027-03-02T14:30:49Z","started_at":"2027-03-02T14:30:49Z","finished":true,"detailed":true,"duration_ms":32000,"answered_by":"someone","end":{"reason":"completed","kind":"normal"},"turns":null,"tools":[],"transfers":[],"caller":{"number":null,"transcript":null,"tools":[],"variables":{},"analysis":{}}}','2027-03-02 14:30:49.000000',0,0,NULL,'clinic','probe',3,8,0,0,0);
INSERT INTO "calls" VALUES(8,'platform','call_1f52ee508530311d1e868b69db6','{"vendor_id":"call_1f52ee508530311d1e868b69db6","agent_id":"agent_clinic","twilio_sid":"CA3a8f061209bffb460d43edaa4adcb950","direction":"inbound","on_web":false,"business_number":"+12025550101","created_at":null,"started_at":"2027-03-02T14:30:51.187000Z","finished":true,"detailed":true,"duration_ms":32000,"answered_by":"agent","end":{"reason":"user_hangup","kind":"normal"},"turns":[{"speaker":"caller","start_ms":10000,"end_ms":12000}],"tools":[],"transfers":[],"caller":{"number":null,"transcript":null,"tools":[],"variables":{},"analysis":{}}}','2027-03-02 14:30:51.187000',0,1,NULL,'clinic','probe',3,NULL,0,0,0);
CREATE TABLE checks (
	line VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	latest VARCHAR NOT NULL, 
	since DATETIME NOT NULL, 
	PRIMARY KEY (line, name)
);
INSERT INTO "checks" VALUES('clinic','platform-log','{"check":"platform-log","outcome":"pass","at":"2027-03-02T14:00:00Z","evidence":"The calls of account platform can be read.","cause":null,"layer":null,"skips_forwarding":false,"by_ear":false}','2027-03-02 14:00:00.000000');
INSERT INTO "checks" VALUES('clinic','audit','{"check":"audit","outcome":"pass","at":"2027-03-02T14:00:00Z","evidence":"The agent was audited.","cause":null,"layer":null,"skips_forwarding":false,"by_ear":false}','2027-03-02 14:00:00.000000');
INSERT INTO "checks" VALUES('clinic','twilio-log','{"check":"twilio-log","outcome":"pass","at":"2027-03-02T14:00:00Z","evidence":"The calls of account twilio can be read.","cause":null,"layer":null,"skips_forwarding":false,"by_ear":false}','2027-03-02 14:00:00.000000');
INSERT INTO "checks" VALUES('clinic','probe-effects','{"check":"probe-effects","outcome":"pass","at":"2027-03-02T14:00:00Z","evidence":"The last test call set nothing off.","cause":null,"layer":null,"skips_forwarding":false,"by_ear":false}','2027-03-02 14:00:00.000000');
INSERT INTO "checks" VALUES('clinic','probe','{"check":"probe","outcome":"fail","at":"2027-03-02T14:30:49.187500Z","evidence":"A test call at 09:30 was picked up and heard nothing. The one before it failed too.","cause":"mute-agent","layer":"models","skips_forwarding":false,"by_ear":false}','2027-03-02 14:30:49.187500');
INSERT INTO "checks" VALUES('clinic','calls','{"check":"calls","outcome":"pass","at":"2027-03-02T14:02:02Z","evidence":"A caller spoke with the agent at 09:02.","cause":null,"layer":null,"skips_forwarding":true,"by_ear":false}','2027-03-02 14:02:02.000000');
INSERT INTO "checks" VALUES('clinic','silence','{"check":"silence","outcome":"pass","at":"2027-03-02T14:02:02Z","evidence":"A caller got through at 09:02.","cause":null,"layer":null,"skips_forwarding":false,"by_ear":false}','2027-03-02 14:02:02.000000');
CREATE TABLE deadlines (
	line VARCHAR NOT NULL, 
	next_probe_at DATETIME, 
	silence_page_at DATETIME, 
	learning BOOLEAN NOT NULL, 
	planned_probe_at DATETIME, 
	probe_held BOOLEAN NOT NULL, 
	PRIMARY KEY (line)
);
INSERT INTO "deadlines" VALUES('clinic',NULL,NULL,1,'2027-03-02 14:34:31.062500',0);
CREATE TABLE incidents (
	id INTEGER NOT NULL, 
	line VARCHAR NOT NULL, 
	concern VARCHAR NOT NULL, 
	symptoms VARCHAR NOT NULL, 
	diagnosis VARCHAR NOT NULL, 
	since DATETIME NOT NULL, 
	opened_at DATETIME NOT NULL, 
	round INTEGER NOT NULL, 
	round_severity VARCHAR NOT NULL, 
	round_began_at DATETIME NOT NULL, 
	closed_at DATETIME, 
	proof VARCHAR, 
	PRIMARY KEY (id)
);
INSERT INTO "incidents" VALUES(1,'clinic','answering','[{"check":"probe","outcome":"fail","at":"2027-03-02T14:30:49.187500Z","evidence":"A test call at 09:30 was picked up and heard nothing. The one before it failed too.","cause":"mute-agent","layer":"models","skips_forwarding":false,"by_ear":false}]','{"cause":"mute-agent","layer":"models","severity":"down","summary":"the agent picks up but says nothing","evidence":"A test call at 09:30 was picked up and heard nothing. The one before it failed too.","callers_hear":"Dead air.","next_step":"Check the agent''s voice and language model, and their keys and credit. Until it is fixed, send the number to staff or voicemail."}','2027-03-02 14:30:49.187500','2027-03-02 14:31:31.062500',1,'down','2027-03-02 14:31:31.062500',NULL,NULL);
CREATE TABLE jobs (
	id INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	kind VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	pool VARCHAR NOT NULL, 
	peer VARCHAR NOT NULL, 
	lane VARCHAR, 
	due_at DATETIME, 
	leased_until DATETIME, 
	leased_by VARCHAR, 
	attempts INTEGER NOT NULL, 
	failing_since DATETIME, 
	parked_at DATETIME, 
	error VARCHAR, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "jobs" VALUES(1,'poll:platform','poll','platform','vendors','platform',NULL,'2027-03-02 14:36:28.375000',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(3,'poll:twilio','poll','twilio','vendors','twilio',NULL,'2027-03-02 14:36:28.375000',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(9,'audit:clinic','audit','clinic','background','platform',NULL,'2027-03-02 14:35:00.000000',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(22,'plan-probe:clinic','plan-probe','clinic','local','',NULL,'2027-03-02 14:34:31.062500',NULL,NULL,0,NULL,NULL,NULL);
CREATE TABLE links (
	id INTEGER NOT NULL, 
	scope VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	expires_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE pages (
	id INTEGER NOT NULL, 
	incident_id INTEGER NOT NULL, 
	round INTEGER NOT NULL, 
	person VARCHAR NOT NULL, 
	destination INTEGER NOT NULL, 
	news VARCHAR NOT NULL, 
	sent_at DATETIME, 
	PRIMARY KEY (id), 
	FOREIGN KEY(incident_id) REFERENCES incidents (id) ON DELETE CASCADE, 
	UNIQUE (incident_id, person, destination, news, round)
);
INSERT INTO "pages" VALUES(1,1,1,'engineer',0,'down','2027-03-02 14:31:31.062500');
CREATE TABLE polls (
	account VARCHAR NOT NULL, 
	watching_since DATETIME NOT NULL, 
	synced_at DATETIME, 
	pass_began_at DATETIME, 
	cursor VARCHAR, 
	history_cursor VARCHAR, 
	history_done BOOLEAN NOT NULL, 
	failing BOOLEAN NOT NULL, 
	fetch_failing BOOLEAN NOT NULL, 
	PRIMARY KEY (account)
);
INSERT INTO "polls" VALUES('platform','2027-03-02 14:00:00.000000','2027-03-02 14:31:28.375000',NULL,NULL,NULL,1,0,0);
INSERT INTO "polls" VALUES('twilio','2027-03-02 14:00:00.000000','2027-03-02 14:31:28.375000',NULL,NULL,NULL,1,0,0);
CREATE TABLE probes (
	id INTEGER NOT NULL, 
	line VARCHAR NOT NULL, 
	purpose VARCHAR NOT NULL, 
	stage VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	crowd VARCHAR NOT NULL, 
	follows INTEGER, 
	scripted BOOLEAN NOT NULL, 
	account VARCHAR, 
	from_number VARCHAR, 
	to_number VARCHAR, 
	question VARCHAR NOT NULL, 
	dialled_at DATETIME, 
	sid VARCHAR, 
	heard VARCHAR, 
	pickup VARCHAR, 
	seconds INTEGER, 
	ended_at DATETIME, 
	done_at DATETIME, 
	verdict VARCHAR, 
	PRIMARY KEY (id)
);
INSERT INTO "probes" VALUES(1,'clinic','routine','done','2027-03-02 14:00:00.000000','platform',NULL,1,'twilio','+12025550199','+12025550100','What are your opening hours?','2027-03-02 14:00:00.000000','CA2c03e3802a2da8783ebdf3a01bd9c6f5','[]','answered',32,'2027-03-02 14:00:34.000000','2027-03-02 14:00:41.781250','{"observation":{"check":"probe","outcome":"pass","at":"2027-03-02T14:00:00Z","evidence":"A test call at 09:00 was answered as expected.","cause":null,"layer":null,"skips_forwarding":false,"by_ear":false},"greeting_ms":1000,"reply_ms":1000,"longest_silence_ms":1000,"greeting_ended_ms":4600}');
INSERT INTO "probes" VALUES(2,'clinic','routine','done','2027-03-02 14:30:00.000000','platform',NULL,1,'twilio','+12025550199','+12025550100','What are your opening hours?','2027-03-02 14:30:00.000000','CAf6423c34bccdae35614c31fd00b41167','[]','answered',32,'2027-03-02 14:30:34.000000','2027-03-02 14:30:39.187500','{"observation":{"check":"probe","outcome":"fail","at":"2027-03-02T14:30:00Z","evidence":"A test call at 09:30 was picked up and heard nothing.","cause":"mute-agent","layer":"models","skips_forwarding":false,"by_ear":false},"greeting_ms":null,"reply_ms":null,"longest_silence_ms":null,"greeting_ended_ms":null}');
INSERT INTO "probes" VALUES(3,'clinic','confirmation','done','2027-03-02 14:30:39.187500','platform',2,1,'twilio','+12025550199','+12025550100','What are your opening hours?','2027-03-02 14:30:49.187500','CA71dfa6d8077286c84fb5bbb1f44284f8','[]','answered',32,'2027-03-02 14:31:23.000000','2027-03-02 14:31:31.062500','{"observation":{"check":"probe","outcome":"fail","at":"2027-03-02T14:30:49.187500Z","evidence":"A test call at 09:30 was picked up and heard nothing.","cause":"mute-agent","layer":"models","skips_forwarding":false,"by_ear":false},"greeting_ms":null,"reply_ms":null,"longest_silence_ms":null,"greeting_ended_ms":null}');
CREATE TABLE raw_events (
	id INTEGER NOT NULL, 
	account VARCHAR NOT NULL, 
	digest VARCHAR NOT NULL, 
	received_at DATETIME NOT NULL, 
	read BOOLEAN NOT NULL, 
	call_id INTEGER, 
	body BLOB NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(call_id) REFERENCES calls (id) ON DELETE CASCADE, 
	UNIQUE (account, digest)
);
CREATE TABLE resting_peers (
	peer VARCHAR NOT NULL, 
	until DATETIME NOT NULL, 
	PRIMARY KEY (peer)
);
CREATE TABLE timeline (
	id INTEGER NOT NULL, 
	incident_id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	text VARCHAR NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(incident_id) REFERENCES incidents (id) ON DELETE CASCADE
);
INSERT INTO "timeline" VALUES(1,1,'2027-03-02 14:31:31.062500','Down: the agent picks up but says nothing. A test call at 09:30 was picked up and heard nothing. The one before it failed too.');
INSERT INTO "timeline" VALUES(2,1,'2027-03-02 14:31:31.062500','Paged engineer (down) at their json:// address.');
CREATE INDEX ix_calls_announced ON calls (line, account, at) WHERE webhook_at IS NOT NULL;
CREATE INDEX ix_calls_blocked ON calls (account, at) WHERE account_blocked;
CREATE INDEX ix_calls_line ON calls (line, at);
CREATE INDEX ix_calls_part ON calls (part_of) WHERE part_of IS NOT NULL;
CREATE INDEX ix_calls_probe ON calls (probe_id) WHERE probe_id IS NOT NULL;
CREATE INDEX ix_calls_proofs ON calls (line, account, proves_life, at);
CREATE INDEX ix_calls_unfetched ON calls (account, at) WHERE unfetched;
CREATE INDEX ix_deadlines_silence_page_at ON deadlines (silence_page_at);
CREATE INDEX ix_incidents_line ON incidents (line, closed_at);
CREATE INDEX ix_jobs_due ON jobs (pool, due_at, peer);
CREATE INDEX ix_jobs_lane ON jobs (lane);
CREATE INDEX ix_jobs_leased ON jobs (leased_until) WHERE leased_until IS NOT NULL;
CREATE INDEX ix_links_subject ON links (scope, subject);
CREATE INDEX ix_probes_line ON probes (line, dialled_at);
CREATE INDEX ix_probes_sid ON probes (sid);
CREATE INDEX ix_probes_stage ON probes (stage, crowd);
CREATE INDEX ix_caller_details_number ON caller_details (number);
CREATE INDEX ix_pages_sent_at ON pages (sent_at);
CREATE INDEX ix_raw_events_call_id ON raw_events (call_id);
CREATE INDEX ix_raw_events_unread ON raw_events (account, read);
CREATE INDEX ix_timeline_incident_id ON timeline (incident_id);
COMMIT;
